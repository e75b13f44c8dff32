use texgraph_images::{PreviewShape, lit, preview, sheet};

use super::*;

const SHAPES: [PreviewShape; 2] = [PreviewShape::Sphere, PreviewShape::Plane];

fn mean(picture: &Image) -> [f32; 4] {
    picture.resized([1, 1]).texel(0, 0).unwrap()
}

fn plane_of(maps: &[(&str, &[f32])]) -> [f32; 4] {
    let images: Vec<_> = maps.iter().map(|(_, texel)| flat([2, 2], texel)).collect();
    let content = |image: &Image| {
        if image.channels() == 1 {
            Content::Float
        } else {
            Content::Vec3
        }
    };
    let outputs: Vec<_> = maps
        .iter()
        .zip(&images)
        .map(|((name, _), image)| (*name, content(image), image))
        .collect();
    mean(&lit(PreviewShape::Plane, 16, &outputs))
}

#[test]
fn a_matte_plane_shows_about_its_albedo() {
    let albedo = [0.5, 0.3, 0.18];
    for (shown, albedo) in plane_of(&[("base_color", &albedo)]).into_iter().zip(albedo) {
        assert!((shown / albedo - 1.0).abs() < 0.15, "{shown} for {albedo}");
    }
}

#[test]
fn each_map_has_its_effect() {
    let plain = plane_of(&[])[0];
    // The light comes from the upper left, and green is up.
    assert!(
        plane_of(&[("normal", &[0.5, 0.65, 0.95])])[0]
            > plane_of(&[("normal", &[0.5, 0.35, 0.95])])[0] * 1.1
    );
    assert!(
        plane_of(&[("normal", &[0.35, 0.5, 0.95])])[0]
            > plane_of(&[("normal", &[0.65, 0.5, 0.95])])[0] * 1.1
    );
    assert!(plane_of(&[("ao", &[0.2])])[0] < plain * 0.8);
    assert!(plane_of(&[("emissive", &[0.3, 0.0, 0.0])])[0] > plain + 0.2);
    assert!(plane_of(&[("opacity", &[0.0])])[0] < 0.05);
    // A metal tints its reflection, and other things do not.
    let green = |metallic| {
        plane_of(&[
            ("albedo", &[1.0, 0.0, 0.0]),
            ("roughness", &[0.4]),
            ("metallic", &[metallic]),
        ])[1]
    };
    assert!(green(1.0) < green(0.0) / 2.0);
}

#[test]
fn a_wall_casts_its_shadow_away_from_the_light() {
    let wall = image([128, 128], 1, |x, _, _| f32::from(!(4..124).contains(&x)));
    let picture = lit(
        PreviewShape::Plane,
        200,
        &[("height", Content::Float, &wall)],
    );
    let [left, right] = [90, 109].map(|x| picture.texel(x, 100).unwrap()[0]);
    assert!(right < left / 2.0, "{left} {right}");
}

#[test]
fn any_maps_give_a_finite_picture() {
    let names = [
        "albedo",
        "normal",
        "roughness",
        "metallic",
        "ao",
        "height",
        "emissive",
        "opacity",
        "other",
    ];
    let kinds = [Content::Float, Content::Vec2, Content::Vec3, Content::Color];
    let values = [
        0.0,
        0.5,
        1.0,
        -1.0,
        0.3,
        f32::MAX,
        f32::MIN,
        1e-30,
        1e-44,
        f32::NAN,
        f32::INFINITY,
    ];
    for seed in 0..200 {
        let pick = |what: u32, count: usize| (random(what, 0, seed) * count as f32) as usize;
        let size = [[1, 1], [9, 4], [1, 60], [40, 40]][pick(99, 4)];
        let map = |number: u32| {
            let content = kinds[pick(number + 10, kinds.len())];
            let value = |x: u32, y: u32, channel| {
                values[pick(
                    100 + number * 8 + (x + y + channel as u32) % 2,
                    values.len(),
                )]
            };
            (
                names[number as usize],
                content,
                image(size, content.channels(), value),
            )
        };
        let maps: Vec<_> = (0..9)
            .filter(|&number| pick(number, 2) == 0)
            .map(map)
            .collect();
        let outputs: Vec<_> = maps
            .iter()
            .map(|(name, content, image)| (*name, *content, image))
            .collect();
        for shape in SHAPES {
            let picture = lit(shape, 20, &outputs);
            assert!(
                picture
                    .planes()
                    .flatten()
                    .all(|value| (0.0..=1.001).contains(value)),
                "{seed} {shape:?}"
            );
        }
    }
}

#[test]
fn the_preview_grows_to_show_every_output() {
    let map = flat([100, 37], &[0.5]);
    let [few, many] =
        [0, 9].map(|count| preview([100, 37], &vec![("out", Content::Float, &map); count]));
    assert!(
        few.channels() == 3
            && few.size()[0] == many.size()[0]
            && many.size()[1] > few.size()[1] + 200
    );
}

#[test]
fn a_sheet_shows_cells_as_their_files_look() {
    let grey = flat([3, 3], &[0.5]);
    let picture = sheet(
        &[
            ("data", Some((Content::Float, &grey))),
            ("a/very/long/name/é石", None),
        ],
        40,
    );
    assert!((to_srgb(picture.texel(30, 30).unwrap()[1].into()) - 0.5).abs() < 1e-6);
    let [red, green, ..] = picture.texel(84, 32).unwrap();
    assert!(red > 0.5 && green < 0.1);
    assert_ne!(sheet(&[("a", None)], 0), sheet(&[("b", None)], 0));
    assert_eq!(sheet(&[], 64).channels(), 3);
}
