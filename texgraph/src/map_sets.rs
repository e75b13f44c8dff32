//! A compiled graph's outputs, grouped into the sets that are exported together.
//!
//! Each material is a set, and so are the outputs that belong to none. One set has the plain file
//! names, such as `wall_orm.png`: that of those outputs if any has a usage, or else the graph's
//! first material. A material's names do not depend on which others are asked for.

use crate::Compiled;
use crate::purpose::content_of;
use std::collections::HashSet;
use texgraph_graph_model::{Material, Name, Operand};
use texgraph_images::{Content, MapSet, MapSource, Preset};

/// The sets that hold an output that was asked for. A map that cannot be made is left out.
///
/// A preset's files mix outputs, so with one a set is whole even if only a part is asked for.
pub(crate) fn map_sets<'a>(
    compiled: &'a Compiled,
    stem: &'a str,
    preset: Option<Preset>,
) -> Vec<MapSet<'a>> {
    let selection = &compiled.0.selection;
    let mut sets = Vec::new();
    let mut placed = HashSet::new();
    for name in &selection.materials {
        let material = &compiled.graph().materials[name];
        placed.extend(material.outputs());
        let maps = maps_of(compiled, material)
            .filter_map(|(output, role)| output_map(compiled, output, role));
        sets.push(set_of_material(compiled, stem, name, maps.collect()));
    }

    let mut rest: HashSet<&Name> = compiled.outputs().iter().collect();
    rest.retain(|name| !placed.contains(name));
    if !rest.is_empty() {
        if preset.is_some() {
            rest.extend(
                selection
                    .loose
                    .iter()
                    .filter(|name| selection.has_usage(name)),
            );
        }
        let outputs = compiled.0.flattened.graph.outputs.keys();
        let outputs = outputs.filter(|name| rest.contains(name));
        sets.push(MapSet {
            stem,
            maps: outputs
                .filter_map(|name| output_map(compiled, name, declared_usage(compiled, name)))
                .collect(),
            frame: compiled.0.flipbook.number,
            tile: mesh_tile(compiled),
            ..MapSet::default()
        });
    }
    sets
}

/// A set for each material that was asked for, with every output that an expression for it may
/// name. One that cannot be made is listed too, so that no default stands in for it.
pub(crate) fn whole_sets<'a>(compiled: &'a Compiled, stem: &'a str) -> Vec<MapSet<'a>> {
    let selection = &compiled.0.selection;
    let materials = &compiled.graph().materials;
    let owned: HashSet<&Name> = materials.values().flat_map(Material::outputs).collect();
    let outputs = compiled.0.flattened.graph.outputs.keys();
    let unowned = outputs.filter(|name| !owned.contains(name));
    let map = |(name, role): (&'a Name, Option<&'a str>)| {
        output_map(compiled, name, role).unwrap_or(MapSource {
            role,
            ..MapSource::new(name, Content::Color)
        })
    };

    let mut sets = Vec::new();
    for name in &selection.materials {
        let maps = maps_of(compiled, &materials[name])
            .chain(unowned.clone().map(|name| (name, None)))
            .map(map);
        sets.push(set_of_material(compiled, stem, name, maps.collect()));
    }
    let is_loose_map = |name: &Name| !owned.contains(name) && selection.has_usage(name);
    if materials.is_empty() || compiled.outputs().iter().any(is_loose_map) {
        sets.push(MapSet {
            stem,
            maps: unowned
                .map(|name| map((name, declared_usage(compiled, name))))
                .collect(),
            frame: compiled.0.flipbook.number,
            tile: mesh_tile(compiled),
            ..MapSet::default()
        });
    }
    sets
}

fn set_of_material<'a>(
    compiled: &'a Compiled,
    stem: &'a str,
    name: &'a Name,
    maps: Vec<MapSource<'a>>,
) -> MapSet<'a> {
    let selection = &compiled.0.selection;
    let materials = &compiled.graph().materials;
    let material = &materials[name];
    let are_loose_first = selection.loose.iter().any(|name| selection.has_usage(name));
    let is_first = !are_loose_first && materials.get_index_of(name) == Some(0);
    MapSet {
        stem,
        // One that states no roles has its maps found by their names.
        material: (!material.maps.is_empty()).then_some(name),
        prefix: (!is_first).then_some(name),
        tile: selection
            .tile
            .filter(|_| !material.tiles.is_empty())
            .or(mesh_tile(compiled)),
        frame: compiled.0.flipbook.number,
        maps,
    }
}

fn mesh_tile(compiled: &Compiled) -> Option<u32> {
    compiled.0.mesh.as_ref()?.named_tile()
}

/// Each of a material's outputs, with the role that it plays there.
fn maps_of<'a>(
    compiled: &'a Compiled,
    material: &'a Material,
) -> impl Iterator<Item = (&'a Name, Option<&'a str>)> {
    let with_roles = material.maps.iter();
    let with_roles = with_roles.map(|(role, output)| (output, Some(role.as_str())));
    let others = material.others.iter();
    with_roles.chain(others.map(|output| (output, declared_usage(compiled, output))))
}

fn declared_usage<'a>(compiled: &'a Compiled, output: &str) -> Option<&'a str> {
    compiled.graph().usages.get(output).map(Name::as_str)
}

fn output_map<'a>(
    compiled: &Compiled,
    name: &'a Name,
    role: Option<&'a str>,
) -> Option<MapSource<'a>> {
    let operand = compiled.0.flattened.graph.outputs.get(name)?;
    compiled.0.program.key(operand)?;
    let mut map = map_source(compiled, name, role, operand)?;
    map.is_optional = role.is_some() && compiled.0.selection.optional.contains(name);
    Some(map)
}

/// An operand as a map, if it is an image.
pub(crate) fn map_source<'a>(
    compiled: &Compiled,
    name: &'a str,
    role: Option<&'a str>,
    operand: &Operand,
) -> Option<MapSource<'a>> {
    let content = content_of(compiled, role.unwrap_or(name), operand)?;
    let mut map = MapSource::new(name, content);
    map.role = role;
    if !compiled.0.flipbook.changing_constants.contains(name) {
        map.constant = constant_of(operand);
    }
    Some(map)
}

/// A constant that is not finite is left to be rendered, which warns of it.
fn constant_of(operand: &Operand) -> Option<[f32; 4]> {
    let Operand::Constant(value) = operand else {
        return None;
    };
    let channels = match *value.as_read().channels() {
        [grey] => [grey, grey, grey, 1.0],
        [x, y] => [x, y, 0.0, 1.0],
        [x, y, z] => [x, y, z, 1.0],
        [x, y, z, w] => [x, y, z, w],
        _ => return None,
    };
    let is_finite = channels.iter().all(|channel| channel.is_finite());
    is_finite.then_some(channels)
}
