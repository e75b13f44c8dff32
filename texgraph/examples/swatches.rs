//! A resolver that reads a table: `"swatch:top": ("paints.csv", "moss")` is that row's colour.

use std::collections::HashMap;
use std::path::PathBuf;
use texgraph::resolve::{Answers, Claim, SubGraphScope, SubGraphValues};
use texgraph::{
    Code, Config, Diagnostic, Graph, MemoryFiles, Name, Options, Port, Ron, Session, Value,
};

/// The second column of a CSV file, by its first.
type Table = HashMap<String, String>;

#[derive(Default)]
struct Swatches {
    /// The tables that this walk has read.
    tables: HashMap<PathBuf, Table>,
}

/// The file and the row that a claim names.
fn file_and_row(claim: &Claim) -> Option<(Name, Name)> {
    let [file, row] = claim.value().as_items()? else {
        return None;
    };
    file.as_name().zip(row.as_name())
}

impl Swatches {
    fn look_up(&mut self, scope: &SubGraphScope, claim: &Claim) -> Result<Value, Diagnostic> {
        let error = |message: String| Diagnostic::error(Code::new("swatch"), message);
        let (file, row) = file_and_row(claim).ok_or(error("this takes a file and a row".into()))?;
        let path = scope.path(&file);
        if !self.tables.contains_key(&path) {
            let bytes = scope.read(&path)?;
            let mut reader = csv::Reader::from_reader(&bytes[..]);
            let table: Result<Table, _> = reader.deserialize::<(String, String)>().collect();
            let table = table.map_err(|cause| error(format!("cannot read `{file}`: {cause}")))?;
            self.tables.insert(path.clone(), table);
        }
        let table = &self.tables[&path];
        match table.get(row.as_str()) {
            Some(text) => claim.port().read(&Ron::from_typed(text, claim.port().kind)),
            None => {
                Err(error(format!("`{file}` has no row `{row}`"))
                    .with_suggestion(&row, table.keys()))
            }
        }
    }
}

impl SubGraphValues for Swatches {
    fn prepare(&mut self, _authored: &Graph) -> Vec<Diagnostic> {
        self.tables.clear();
        Vec::new()
    }

    fn claims(&self, port: &Port, key: &str) -> bool {
        key.strip_prefix("swatch:") == Some(&port.name)
    }

    fn resolve(&mut self, scope: &SubGraphScope, claims: &[Claim]) -> Answers {
        let mut answers = Answers::default();
        for claim in claims {
            match self.look_up(scope, claim) {
                Ok(value) => answers.set(&claim.port().name, value),
                Err(error) => answers.report(claim, error),
            }
        }
        answers
    }

    fn reads(&self, _claim: &Claim) -> Option<Vec<Name>> {
        Some(Vec::new())
    }

    fn paths(&self, claim: &Claim) -> Vec<Name> {
        Vec::from_iter(file_and_row(claim).map(|(file, _)| file))
    }
}

const WALL: &str = r#"Graph(
    nodes: {"paint": (type: "color/blend", values: {"swatch:top": ("paints.csv", "moss")})},
    outputs: {"base_color": "paint"},
)"#;

fn main() -> Result<(), Diagnostic> {
    let files = MemoryFiles::default();
    files.insert("walls/wall.ron", WALL);
    files.insert("walls/paints.csv", "name,colour\nmoss,#00ff00\n");
    let config = Config::default().files(files.clone());
    let mut session = Session::new(config.resolver(Swatches::default()));
    let compiled = session.compile(session.open("walls/wall.ron")?, &Options::default());
    assert_eq!(compiled.diagnostics(), []);

    // A watch would now bake again.
    let read = session.take_files_read();
    files.insert("walls/paints.csv", "name,colour\nmoss,#008800\n");
    assert!(read.has_changed());
    println!("it was made from {:?}", read.found());
    Ok(())
}

#[test]
fn it_runs() {
    main().unwrap();
}

#[test]
fn a_row_gives_its_colour_and_a_misspelt_one_a_hint() {
    use texgraph::Kind;
    use texgraph::resolve::{Answer, MockScope};

    let mock = MockScope::default().file("paints.csv", "name,colour\nmoss,#00ff00\n");
    let port = Port::new("top", Kind::Color);
    let key = Name::from("swatch:top");
    let answer = |written: &str| {
        let value: Ron = written.parse().unwrap();
        let claim = Claim::new(&port, None, &key, &value);
        Swatches::default().resolve(&mock.scope(), &[claim])
    };

    let green = Answer::Value(Value::Color([0.0, 1.0, 0.0, 1.0]));
    assert_eq!(answer(r#"("paints.csv", "moss")"#).get("top"), Some(&green));
    let misspelt = answer(r#"("paints.csv", "mos")"#);
    assert_eq!(
        misspelt.diagnostics()[0].help(),
        Some("did you mean `moss`?")
    );
}
