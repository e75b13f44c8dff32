//! Several renders in hand on one thread, as a host without threads has them.

use texgraph::{Config, Options, Progress, Session, Target};
use texgraph_tests::{backends, repository, session};

#[test]
fn renders_polled_in_turn_on_one_thread_make_what_each_makes_alone() {
    let targets = [Target::output("normal")];
    let compile = |session: &mut Session, side| {
        let graph = session.open(repository("tests/bench/blur.ron")).unwrap();
        session.compile(graph, &Options::default().longer_side(side))
    };
    for backend in backends() {
        let sides = [64, 48];
        let mut shared = Session::new(Config::default().backend(backend).no_threads());
        let mut renders = sides.map(|side| {
            let compiled = compile(&mut shared, side);
            shared.start_render(&compiled, &targets, Progress::default())
        });
        while renders.each_mut().map(|render| render.poll()) != [true, true] {}

        for (render, side) in renders.into_iter().zip(sides) {
            let mut alone = session(backend);
            let compiled = compile(&mut alone, side);
            let expected = alone.render(&compiled, &targets).unwrap().image(0).unwrap();
            assert!(render.finish().unwrap().image(0).unwrap() == expected);
        }
    }
}
