//! MaterialX documents: their structure, their errors, and `import`.

use crate::command::Sandbox;
use crate::pictures::grey_bmp;
use serde_json::{Value, json};
use texgraph_tests::Random;

/// A document from a shorthand in which `'` is a quote.
pub(crate) fn document(body: &str) -> String {
    format!("<materialx version='1.39'>\n{body}\n</materialx>").replace('\'', "\"")
}

/// A folder whose `a.mtlx` is this document.
pub(crate) fn sandbox(body: &str) -> Sandbox {
    let sandbox = Sandbox::new();
    sandbox.write("a.mtlx", document(body));
    sandbox
}

#[track_caller]
pub(crate) fn assert_texel(report: &Value, output: &str, wanted: &[f64]) {
    let got = &report["outputs"][output]["at"][0];
    let is_near = |(position, wanted): (usize, &f64)| {
        got[position]
            .as_f64()
            .is_some_and(|got| (got - wanted).abs() < 1e-4)
    };
    assert!(
        wanted.iter().enumerate().all(is_near),
        "`{output}` is {got}, not {wanted:?}: {}",
        report["diagnostics"]
    );
}

fn names(report: &Value) -> Vec<&str> {
    report["outputs"]
        .as_object()
        .unwrap()
        .keys()
        .map(String::as_str)
        .collect()
}

const MATERIAL: &str = "
<nodedef name='ND_tint' node='tint'>
  <input name='in' type='color3' value='1 1 1'/><input name='seed' type='float' value='0.5'/>
  <input name='at' type='vector2' defaultgeomprop='UV0'/><output name='out' type='color3'/>
</nodedef>
<nodegraph name='NG_tint' nodedef='ND_tint'>
  <multiply name='m' type='color3'>
    <input name='in1' type='color3' interfacename='in'/><input name='in2' type='float' interfacename='seed'/>
  </multiply>
  <ramplr name='r' type='color3'>
    <input name='valuer' type='color3' nodename='m'/><input name='texcoord' type='vector2' interfacename='at'/>
  </ramplr>
  <output name='out' type='color3' nodename='r'/>
</nodegraph>
<nodegraph name='maps'>
  <input name='paint' type='color3' value='0.5, 1, 0' colorspace='g22_rec709'/>
  <input name='depth' type='float' value='50' unit='centimeter' unittype='distance'/>
  <tint name='t' type='color3'><input name='in' type='color3' interfacename='paint'/></tint>
  <ramptb name='h' type='float'><input name='valuet' type='float' interfacename='depth'/></ramptb>
  <bump name='b' type='vector3'><input name='height' type='float' nodename='h'/><input name='scale' type='float' value='32'/></bump>
  <output name='color' type='color3' nodename='t'/><output name='rise' type='float' nodename='h'/>
  <output name='bent' type='vector3' nodename='b'/>
</nodegraph>
<standard_surface name='s' type='surfaceshader'>
  <input name='base_color' type='color3' nodegraph='maps' output='color'/>
  <input name='specular_roughness' type='float' nodegraph='maps' output='rise'/>
  <input name='normal' type='vector3' nodegraph='maps' output='bent'/>
  <input name='coat' type='float' nodegraph='maps' output='rise'/><input name='metalness' type='float' value='1'/>
</standard_surface>
<surfacematerial name='m' type='material'><input name='surfaceshader' type='surfaceshader' nodename='s'/></surfacematerial>";

#[test]
fn a_material_bakes_its_maps_under_our_names() {
    let sandbox = sandbox(MATERIAL);
    let report = sandbox.json("sample a.mtlx --size 4 --at 3,0");
    assert_eq!(
        (names(&report), &report["diagnostics"]),
        (
            vec!["base_color", "roughness", "normal", "coat", "metallic"],
            &json!([])
        )
    );
    assert_texel(
        &report,
        "base_color",
        &[0.5_f64.powf(2.2) * 0.4375, 0.4375, 0.0, 1.0],
    );
    assert_eq!(report["outputs"]["base_color"]["kind"], "Color");
    assert_texel(&report, "roughness", &[0.4375]);
    // The ground rises upwards at 45 degrees, so it faces down the picture.
    let lean = 0.5_f64.sqrt() / 2.0;
    assert_texel(&report, "normal", &[0.5, 0.5 - lean, 0.5 + lean]);

    let report =
        sandbox.json("sample a.mtlx --size 4 --at 3,0 --output maps/rise --set maps/depth=2");
    assert_texel(&report, "maps/rise", &[1.75]);
    sandbox.json("bake a.mtlx --size 8 --preset gltf --deny-warnings");
    assert!(sandbox.list("out").contains(&"a_orm.png".into()));
}

#[test]
fn pictures_follow_includes_prefixes_and_tokens_and_survive_an_import() {
    let sandbox = sandbox(
        "<xi:include href='parts/b.mtlx'/><xi:include href='parts/b.mtlx'/>
        <read name='first' type='color3'/><read name='second' type='color3'><token name='which' type='string' value='lost'/></read>
        <output name='found' type='color3' nodename='first'/><output name='lost' type='color3' nodename='second'/>",
    );
    let definition = "<nodedef name='ND_read' node='read'><token name='which' type='string' value='grey'/>
        <output name='out' type='color3'/></nodedef>
        <nodegraph name='NG_read' nodedef='ND_read' fileprefix='maps/'><image name='i' type='color3'>
        <input name='file' type='filename' value='[which].bmp' colorspace='srgb_texture'/>
        <input name='default' type='color3' value='0.25,0.5,0.75'/></image>
        <output name='out' type='color3' nodename='i'/></nodegraph>";
    sandbox
        .write("parts/b.mtlx", document(definition))
        .write("parts/maps/grey.bmp", grey_bmp([1, 2], &[128, 0]));
    let report = sandbox.json("sample a.mtlx --size 2 --at 0,0");
    assert_texel(&report, "found", &[0.215_860_5; 3]);
    assert_texel(&report, "lost", &[0.25, 0.5, 0.75]);
    let [warning] = &report["diagnostics"].as_array().unwrap()[..] else {
        panic!("{report}")
    };
    assert_eq!(
        (&warning["code"], &warning["line"]),
        (&json!("missing-image"), &json!(5))
    );

    sandbox.json("check a.mtlx --depfile a.d");
    let depfile = String::from_utf8(sandbox.read("a.d")).unwrap();
    assert!(
        depfile.contains("b.mtlx") && depfile.contains("grey.bmp"),
        "{depfile}"
    );
    sandbox.json("import a.mtlx -o far/away/a.ron");
    assert!(
        String::from_utf8(sandbox.read("far/away/a.ron"))
            .unwrap()
            .contains("\"../../parts/maps/grey.bmp\"")
    );
    assert_eq!(
        sandbox.json("sample far/away/a.ron --size 2 --at 0,0")["outputs"],
        report["outputs"]
    );
}

#[test]
fn what_a_flat_bake_cannot_mean_stops_only_its_own_outputs() {
    let sandbox = sandbox(
        "<viewdirection name='eye' type='vector3'/><sheen_bsdf name='fuzz' type='BSDF'/>
        <nodegraph name='g'><input name='in' type='vector3' nodename='eye'/>
        <absval name='a' type='vector3'><input name='in' type='vector3' interfacename='in'/></absval>
        <time name='t' type='float'/>
        <output name='bad' type='vector3' nodename='a'/><output name='good' type='float' nodename='t'/></nodegraph>",
    );
    let report = sandbox.json("sample a.mtlx --size 1 --at 0,0 --time 3");
    assert_eq!(
        (
            names(&report),
            report["diagnostics"].as_array().unwrap().len()
        ),
        (vec!["g/good"], 2)
    );
    assert_texel(&report, "g/good", &[3.0]);
    sandbox.json("import a.mtlx -o a.ron");
    sandbox.json("bake a.ron --size 1");
    for (file, code) in [("a.mtlx", "unsupported"), ("a.ron", "unknown-type")] {
        let (status, report) =
            crate::command::report(&sandbox.run(&format!("bake {file} --output g/bad --json")));
        let errors = report["diagnostics"]
            .as_array()
            .unwrap()
            .iter()
            .filter(|found| found["severity"] == "error");
        let errors: Vec<_> = errors
            .map(|error| (error["code"].clone(), error["node"].clone()))
            .collect();
        assert_eq!((status, errors), (1, vec![(json!(code), json!("eye"))]));
    }
}

#[test]
fn each_fault_is_reported_once_on_its_line() {
    let input =
        |attributes: &str| format!("<sin name='n' type='float'>\n<input {attributes}/></sin>");
    let cases = [
        ("unknown-type", "\n<sine name='n' type='float'/>".into()),
        ("unknown-port", input("name='inn' type='float' value='1'")),
        ("unknown-source", input("name='in' type='float' nodename='m'")),
        ("unknown-source", input("name='in' type='float' interfacename='m'")),
        ("cycle", input("name='in' type='float' nodename='n'")),
        ("wrong-kind", input("name='in' type='float' value='1, 2'")),
        ("wrong-kind", input("name='in' type='float' value='nan'")),
        ("unknown-name", input("name='in' type='float' value='1' unit='furlong'")),
        ("syntax", input("name='in' type=float")),
        ("duplicate", "<sin name='n' type='float'/>\n<cos name='n' type='float'/>".into()),
        ("recursion", "\n<xi:include href='a.mtlx'/>".into()),
        ("io", "\n<xi:include href='absent.mtlx'/>".into()),
        ("limit", format!("\n{}", "<a>".repeat(100_000))),
        (
            "recursion",
            "<nodedef name='d' node='me'><output name='out' type='float'/></nodedef><me name='n' type='float'/>
            <nodegraph name='g' nodedef='d'><me name='m' type='float'/><output name='out' type='float' nodename='m'/></nodegraph>"
                .into(),
        ),
    ];
    for (code, body) in cases {
        let error = sandbox(&format!(
            "{body}<output name='out' type='float' nodename='n'/>"
        ))
        .error("check a.mtlx");
        assert_eq!(
            (&error["code"], &error["line"], &error["file"]),
            (&json!(code), &json!(3), &json!("a.mtlx")),
            "{error}"
        );
    }
    let entities = format!("<!DOCTYPE a [<!ENTITY b \"c\">]>{}", document(""));
    assert_eq!(
        Sandbox::new()
            .write("a.mtlx", entities)
            .error("check a.mtlx")["code"],
        "syntax"
    );
}

#[test]
fn a_long_chain_needs_no_deep_stack_and_a_bomb_is_a_limit() {
    let link = |n: usize| {
        format!(
            "<dot name='n{n}' type='float'><input name='in' type='float' nodename='n{}'/></dot>",
            n + 1
        )
    };
    let chain: String = (0..20_000).map(link).collect();
    let ends = "<time name='n20000' type='float'/><output name='out' type='float' nodename='n0'/>";
    assert_texel(
        &sandbox(&(chain + ends)).json("sample a.mtlx --size 1 --at 0,0 --time 2"),
        "out",
        &[2.0],
    );

    let level = |n: usize| {
        let inner = if n == 0 {
            "sin".into()
        } else {
            format!("l{}", n - 1)
        };
        format!(
            "<nodedef name='d{n}' node='l{n}'><output name='out' type='float'/></nodedef><nodegraph name='g{n}' nodedef='d{n}'>
            <{inner} name='a' type='float'/><{inner} name='b' type='float'/><output name='out' type='float' nodename='a'/></nodegraph>"
        )
    };
    for levels in [40, 200] {
        let top = format!(
            "<l{} name='n' type='float'/><output name='out' type='float' nodename='n'/>",
            levels - 1
        );
        assert_eq!(
            sandbox(&((0..levels).map(level).collect::<String>() + &top)).error("check a.mtlx")["code"],
            "limit"
        );
    }
}

#[test]
fn damaged_documents_never_panic() {
    let text = document(MATERIAL);
    let mut random = Random(8);
    let words: Vec<&str> = text.split('"').collect();
    let strangers = [
        "matrix33",
        "matrix44",
        "string",
        "vector4",
        "BSDF",
        "multioutput",
        "",
        "é.$",
        "<",
        "&",
    ];
    let files = texgraph::MemoryFiles::default();
    let mut session = texgraph::Session::new(texgraph::Config::default().files(files.clone()));
    let mut sound = 0;
    for _ in 0..400 {
        let mut damaged = words.clone();
        for _ in 0..=random.below(3) {
            let donor = words[random.below(words.len() / 2) * 2 + 1];
            damaged[random.below(words.len() / 2) * 2 + 1] = if random.below(2) == 0 {
                donor
            } else {
                random.pick(&strangers)
            };
        }
        let text = damaged.join("\"");
        files.insert("a.mtlx", text.as_str());
        if let Ok(graph) = session.open("a.mtlx") {
            let saved = texgraph::Document::new(&session, graph.clone())
                .unwrap()
                .graph()
                .clone();
            if !session.compile(graph, &Default::default()).has_errors() {
                assert!(
                    !session.compile(saved, &Default::default()).has_errors(),
                    "{text}"
                );
                sound += 1;
            }
        }
    }
    assert!((10..390).contains(&sound), "{sound}");
}
