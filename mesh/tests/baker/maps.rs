use crate::{bake, face, obj, strip};
use std::sync::atomic::AtomicBool;
use texgraph_mesh::{Baker, ErrorKind, Map, Meshes, Request, Set, Tile, Watcher};

fn floor_under(high: &str) -> Meshes {
    let mut meshes = Meshes::new(obj(&strip(0.0, 1.0, 0.0)));
    meshes.high = Some(obj(high));
    meshes.reach = Some(0.5);
    meshes
}

/// A floor, and along x = 0 a wall that is 0.5 high and as good as endless.
fn floor_and_wall() -> Meshes {
    let wall = "v 0 -999 0\nv 0 999 0\nv 0 999 0.5\nv 0 -999 0.5\nf -4 -3 -2 -1\n";
    floor_under(&(strip(0.0, 1.0, 0.0) + wall))
}

#[track_caller]
fn assert_near(found: f32, expected: f32, tolerance: f32) {
    assert!(
        (found - expected).abs() <= tolerance,
        "{found}, not {expected}"
    );
}

#[test]
fn occlusion_beside_a_wall_is_smooth_at_the_default_rays() {
    let ao = bake(&floor_and_wall(), Map::Ao, &Request::new([128, 128]));
    let error = |(texel, found): (usize, &f32)| {
        let x = ((texel % 128) as f32 + 0.5) / 128.0;
        (found - (1.0 + x / x.hypot(0.5)) / 2.0).powi(2)
    };
    let mean_square = ao[0].iter().enumerate().map(error).sum::<f32>() / ao[0].len() as f32;
    // 64 random rays would be off by 0.05.
    assert!(mean_square.sqrt() < 0.008, "{}", mean_square.sqrt());
}

#[test]
fn thickness_under_a_slab_is_the_mean_of_slanted_rays() {
    // A ray at a cosine c goes t / c, up to the diagonal d. With k = t / d, the mean is 2k - k².
    let under = "v -99 -99 -0.2\nv 99 -99 -0.2\nv 0 99 -0.2\nf -1 -2 -3\n";
    let mut meshes = floor_under(&(strip(0.0, 1.0, 0.0) + under));
    meshes.reach = Some(0.1);
    let mut request = Request::new([4, 4]);
    request.rays = 4096;
    let k = 0.2 / 2.0_f32.sqrt();
    for &found in &bake(&meshes, Map::Thickness, &request)[0] {
        assert_near(found, 2.0 * k - k * k, 0.002);
    }
}

#[test]
fn a_step_in_the_high_mesh_is_antialiased() {
    let edge = 8.3 / 16.0;
    let meshes = floor_under(&(strip(0.0, edge, 0.5 - 0.1) + &strip(edge, 1.0, -0.4)));
    let height = bake(&meshes, Map::Height, &Request::new([16, 16]));
    let row = &height[0][5 * 16..];
    assert_near(row[7], 0.9, 1e-4);
    assert_near(row[8], 0.3 * 0.9 + 0.7 * 0.1, 0.8 / 13.0);
    assert_near(row[9], 0.1, 1e-4);
}

#[test]
fn a_cage_starts_the_rays_and_aims_them() {
    // The high mesh is z = x / 2. From the cage the rays run down and to the left, at 45°.
    let ramp = face(&[
        [-2.0, -2.0, -1.0],
        [3.0, -2.0, 1.5],
        [3.0, 3.0, 1.5],
        [-2.0, 3.0, -1.0],
    ]);
    let mut meshes = floor_under(&ramp);
    meshes.cage = Some(obj(&strip(2.0, 3.0, 2.0)));
    let height = bake(&meshes, Map::Height, &Request::new([4, 1]));
    for (column, &found) in height[0].iter().enumerate() {
        // The ray through x meets the ramp at a height of x, which is half the way to the cage's 2.
        let x = (column as f32 + 0.5) / 4.0;
        assert_near(found, 0.5 + 0.5 * x / 2.0, 1e-3);
    }

    meshes.cage = Some(obj(&face(&[
        [0.0, 0.0, 1.0],
        [1.0, 0.0, 1.0],
        [1.0, 1.0, 1.0],
    ])));
    let error = Baker::new(meshes).err().unwrap();
    assert!(error.message.contains("the cage's have 3"), "{error}");
}

#[test]
fn a_cage_whose_faces_differ_from_the_low_meshs_is_refused() {
    let square = |z: f32, faces: &str| {
        obj(&format!(
            "v 0 0 {z}\nv 1 0 {z}\nv 1 1 {z}\nv 0 1 {z}\n{faces}"
        ))
    };
    let mut meshes = Meshes::new(square(0.0, "f 1 2 3\nf 1 3 4"));
    for (faces, is_refused) in [
        ("f 1 2 3\nf 1 3 4", false),
        ("f 1 3 4\nf 1 2 3", true),
        ("f 1 2 4\nf 2 3 4", true),
    ] {
        meshes.cage = Some(square(1.0, faces));
        assert_eq!(Baker::new(meshes.clone()).is_err(), is_refused, "{faces}");
    }
}

#[test]
fn a_high_mesh_with_no_materials_leaves_the_low_ones_ids() {
    let mut meshes = floor_under(&strip(0.0, 1.0, 0.1));
    let halves = [strip(0.0, 0.5, 0.0), strip(0.5, 1.0, 0.0)];
    meshes.low = obj(&format!("usemtl a\n{}usemtl b\n{}", halves[0], halves[1]));
    let request = Request::new([2, 1]);
    let alone = bake(&Meshes::new(meshes.low.clone()), Map::Id, &request);
    assert!(alone.iter().any(|plane| plane[0] != plane[1]));
    assert_eq!(bake(&meshes, Map::Id, &request), alone);
}

#[test]
fn a_large_face_uses_every_tile_that_it_covers_and_none_that_it_spills_into() {
    let tiles = |left: f32, right: f32| -> Vec<u32> {
        let tiles = obj(&strip(left, right, 0.0)).tiles(None);
        tiles.into_iter().filter_map(Tile::udim).collect()
    };
    assert_eq!(tiles(0.0, 4.0), [1001, 1002, 1003, 1004]);
    assert_eq!(tiles(0.9, 2.1), [1002]);
}

#[test]
fn a_mesh_that_is_too_far_out_for_its_size_is_noted() {
    let notes = |z| {
        let meshes = Meshes::new(obj(&strip(0.0, 1.0, z)));
        Baker::new(meshes).unwrap().notes(Set::default()).unwrap()
    };
    assert_eq!(notes(1e3), [""; 0]);
    assert!(notes(1e5)[0].contains("from the origin"));
}

#[test]
fn parts_that_are_matched_by_name_do_not_bleed() {
    assert_do_not_bleed(
        ["o Lid_low", "o body_LP"],
        ["o lid_high.001", "o Body_high"],
    );
    assert_do_not_bleed(
        ["g crate_low lid_low", "g crate_low body_low"],
        ["g crate_high lid_high", "g crate_high body_high"],
    );
}

#[track_caller]
fn assert_do_not_bleed([lid, body]: [&str; 2], [high_lid, high_body]: [&str; 2]) {
    let low = format!(
        "{lid}\n{}{body}\n{}",
        strip(0.0, 0.5, 0.0),
        strip(0.5, 1.0, 0.0)
    );
    let high = format!(
        "{high_lid}\n{}{high_body}\n{}",
        strip(0.0, 1.0, 0.3),
        strip(0.0, 1.0, 0.1)
    );
    let mut meshes = floor_under(&high);
    meshes.low = obj(&low);
    for (matches_names, on_body) in [(false, 0.8), (true, 0.6)] {
        meshes.matches_names = matches_names;
        let height = bake(&meshes, Map::Height, &Request::new([8, 1]));
        assert_near(height[0][0], 0.8, 1e-4);
        assert_near(height[0][7], on_body, 1e-4);
    }
}

#[test]
fn the_default_reach_finds_a_high_mesh_that_is_near() {
    let mut meshes = floor_under(&(strip(0.0, 0.5, 0.1) + &strip(0.5, 1.0, -0.05)));
    meshes.reach = None;
    let baker = Baker::new(meshes).unwrap();
    assert_near(baker.reach().unwrap(), 0.15, 1e-3);
    assert_eq!(baker.notes(Set::default()).unwrap(), [""; 0]);
}

#[test]
fn overlaps_and_misses_are_noted() {
    let mut meshes = floor_under(&strip(0.0, 0.25, 0.0));
    meshes.low = obj(&(strip(0.0, 1.0, 0.0) + &strip(0.0, 0.5, 0.1)));
    let notes = Baker::new(meshes).unwrap().notes(Set::default()).unwrap();
    assert!(notes[0].contains("overlap on 50%"), "{notes:?}");
    assert!(notes[1].starts_with("75% of the rays miss"), "{notes:?}");
}

#[test]
fn a_high_mesh_that_is_inside_out_is_noted() {
    let notes = |face| {
        let meshes = floor_under(&format!("v -9 -9 0.1\nv 9 -9 0.1\nv 0 9 0.1\n{face}"));
        Baker::new(meshes).unwrap().notes(Set::default()).unwrap()
    };
    assert_eq!(notes("f 1 2 3"), [""; 0]);
    assert!(notes("f 3 2 1")[0].contains("on 100% of the texels"));
}

#[test]
fn padding_ends_where_it_is_asked_to() {
    let meshes = Meshes::new(obj(&strip(0.25, 0.5, 0.0)));
    let mut request = Request::new([16, 2]);
    request.padding = Some(2);
    let up = &bake(&meshes, Map::World, &request)[2];
    let mask = &bake(&meshes, Map::Mask, &request)[0];
    for x in 0..16 {
        assert_eq!(up[x], if (2..10).contains(&x) { 1.0 } else { 0.5 }, "{x}");
        assert_eq!(mask[x], f32::from((4..8).contains(&x)), "{x}");
    }
}

#[test]
fn a_set_is_one_tile_and_may_be_one_material() {
    let mesh = obj(&format!(
        "usemtl a\n{}usemtl b\n{}",
        strip(1.0, 1.5, 0.0),
        strip(1.5, 2.0, 0.0)
    ));
    assert_eq!(mesh.set(None, None).unwrap().tile.udim(), Some(1002));
    assert!(mesh.set(None, Tile::from_udim(1001)).is_err());
    assert!(mesh.set(Some("c"), None).is_err());

    let mut request = Request::new([4, 1]);
    request.set = mesh.set(Some("b"), None).unwrap();
    assert_eq!(
        bake(&Meshes::new(mesh), Map::Mask, &request)[0],
        [0.0, 0.0, 1.0, 1.0]
    );
}

#[test]
fn a_mesh_bakes_alike_at_any_scale_and_far_from_the_origin() {
    let corner = |scale: f32, shift: f32| {
        let mut text = "vt 0 0\nvt 1 0\nvt 1 1\nvt 0 1\n".to_owned();
        for [x, y, z] in [
            [0, 0, 0],
            [1, 0, 0],
            [1, 1, 0],
            [0, 1, 0],
            [0, 0, 1],
            [0, 1, 1],
        ] {
            let [x, y, z] = [x, y, z].map(|number| number as f32 * scale + shift);
            text += &format!("v {x} {y} {z}\n");
        }
        Meshes::new(obj(&(text + "f 1/1 2/2 3/3 4/4\nf 1 4 6 5\n")))
    };
    for map in [Map::Ao, Map::Curvature, Map::Position] {
        let expected = bake(&corner(1.0, 0.0), map, &Request::new([32, 32]));
        for (scale, shift) in [
            (2.0_f32.powi(-30), 0.0),
            (2.0_f32.powi(30), 0.0),
            (1.0, 65_536.0),
        ] {
            let found = bake(&corner(scale, shift), map, &Request::new([32, 32]));
            assert!(found == expected, "{map:?} at {scale}, {shift}");
        }
    }
}

#[test]
fn every_map_has_the_same_bits_for_any_number_of_threads() {
    let meshes = floor_and_wall();
    let mut request = Request::new([50, 70]);
    request.rays = 8;
    let on_threads = |count| {
        let pool = rayon::ThreadPoolBuilder::new()
            .num_threads(count)
            .build()
            .unwrap();
        pool.install(|| Map::ALL.map(|map| bake(&meshes, map, &request)))
    };
    assert!(on_threads(1) == on_threads(5));
}

#[test]
fn a_heap_of_equal_triangles_is_traced() {
    let heap = strip(0.0, 1.0, 0.25) + &"f 1 2 3\n".repeat(3000);
    let height = bake(&floor_under(&heap), Map::Height, &Request::new([4, 4]));
    assert_near(height[0][5], 0.75, 1e-4);
}

#[test]
fn a_cancelled_bake_gives_no_map() {
    let watcher = Watcher {
        cancelled: Some(&AtomicBool::new(true)),
        ..Watcher::NONE
    };
    let baker = Baker::new(floor_and_wall()).unwrap();
    let error = baker
        .bake(Map::Ao, &Request::new([64, 64]), &watcher)
        .unwrap_err();
    assert_eq!(error.kind, ErrorKind::Cancelled);
}
