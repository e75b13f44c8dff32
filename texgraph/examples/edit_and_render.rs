//! Builds a graph in code, then drags a slider: only what lies downstream of it runs again.

use texgraph::{Diagnostic, Document, Options, Session, Target};

fn main() -> Result<(), Diagnostic> {
    let (mut session, mut document) = (Session::default(), Document::empty("clouds.ron"));
    let levels = document.edit(&mut session, |edit| {
        let noise = edit.add_node("noise/perlin")?;
        edit.set_value(&noise, "octaves", 8)?;
        let blur = edit.add_node("filter/blur")?;
        edit.connect(&noise, &blur, "in")?;
        let levels = edit.add_node("color/levels")?;
        edit.connect(&blur, &levels, "in")?;
        edit.set_output("height", &levels)?;
        Ok(levels)
    })?;

    let mut passes = Vec::new();
    for low in [0.1, 0.2, 0.3] {
        document.edit(&mut session, |edit| edit.set_value(&levels, "in_low", low))?;
        let compiled = session.compile(
            document.graph().clone(),
            &Options::default().longer_side(256),
        );
        let rendered = session.render(&compiled, &[Target::output("height")])?;
        let pixels = rendered.rgba8(0)?;
        println!("in_low {low}: {} bytes to show", pixels.len());
        passes.push(rendered.stats().passes_run);
    }
    // The first render keeps the blur, so even the first change runs only the levels.
    assert_eq!(passes, [3, 1, 1]);

    document.undo();
    print!("{}", document.text());
    Ok(())
}

#[test]
fn it_runs() {
    main().unwrap();
}
