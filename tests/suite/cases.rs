//! Runs the graphs under `cases/`, which carry their right answers in comments. Names that start with `_` are parts.
//!
//! ```text
//! //? --size 8 --set A=2        arguments; the size is 8 unless given
//! //= out 0.5 0.25              every texel of `out` has these channels
//! //= out@3,1 0.875 ~0.01       one texel; the tolerance is 1e-5 unless given
//! //= out.max > 0.1             also .min and .mean, and <
//! //! error code node=a         a diagnostic; also path=a/b, port=p, file=f.ron, line=3, says=word
//! ... //~ error code node=a     the same, pointing at this line
//! ```

use crate::command::{Sandbox, report};
use serde_json::Value;
use std::path::{Path, PathBuf};
use texgraph::Backend;
use texgraph_tests::{backends, repository};

#[test]
fn cases_pass_on_each_back_end() {
    for backend in backends() {
        run_all(&[
            "--backend",
            if backend == Backend::Gpu {
                "gpu"
            } else {
                "cpu"
            },
        ]);
    }
}

#[test]
fn cases_pass_with_a_pass_per_node() {
    run_all(&["--no-fuse"]);
}

pub(crate) fn case_files() -> Vec<PathBuf> {
    let entries = |folder: PathBuf| {
        std::fs::read_dir(folder)
            .unwrap()
            .map(|entry| entry.unwrap().path())
    };
    let is_case = |path: &PathBuf| !path.file_name().unwrap().to_string_lossy().starts_with('_');
    let mut cases: Vec<PathBuf> = entries(repository("tests/cases"))
        .flat_map(entries)
        .filter(is_case)
        .collect();
    cases.sort();
    cases
}

fn run_all(extra: &[&str]) {
    let sandbox = Sandbox::new();
    let cases = case_files();
    let failure = |case: &PathBuf| {
        Some(format!(
            "{}: {}",
            case.display(),
            check(&sandbox, case, extra).err()?
        ))
    };
    let mut failures: Vec<String> = cases.iter().filter_map(failure).collect();
    // An adapter need allow no more than WebGPU's default, and is right to refuse a larger case.
    failures.retain(|failure| !failure.contains("beyond the GPU's limit of 8192 texels"));
    assert!(
        cases.len() > 60 && failures.is_empty(),
        "{}",
        failures.join("\n")
    );
}

pub(crate) fn check(sandbox: &Sandbox, case: &Path, extra: &[&str]) -> Result<(), String> {
    check_allowing(sandbox, case, extra, |_| false)
}

pub(crate) fn check_despite_warnings(sandbox: &Sandbox, case: &Path) -> Result<(), String> {
    check_allowing(sandbox, case, &[], |diagnostic| {
        diagnostic["severity"] == "warning"
    })
}

/// `is_allowed` picks the diagnostics that may come although the case does not list them.
fn check_allowing(
    sandbox: &Sandbox,
    case: &Path,
    extra: &[&str],
    is_allowed: fn(&Value) -> bool,
) -> Result<(), String> {
    let text = std::fs::read_to_string(case).unwrap();
    let marked = |mark: &'static str| {
        text.lines()
            .zip(1..)
            .filter_map(move |(line, number)| Some((line.split_once(mark)?.1, number)))
    };
    let mut arguments = vec!["sample", case.to_str().unwrap(), "--json", "--size", "8"];
    arguments.extend(
        marked("//? ")
            .flat_map(|(words, _)| words.split_whitespace())
            .chain(extra.iter().copied()),
    );
    let values: Vec<Vec<&str>> = marked("//= ")
        .map(|(words, _)| words.split_whitespace().collect())
        .collect();
    let texels: Vec<&str> = values
        .iter()
        .filter_map(|words| Some(words[0].split_once('@')?.1))
        .collect();
    arguments.extend(texels.iter().flat_map(|texel| ["--at", texel]));
    let (status, report) = report(
        &sandbox
            .command(&arguments)
            .current_dir(case.parent().unwrap())
            .output()
            .unwrap(),
    );

    let placed = marked("//~ ").map(|(words, line)| format!("{words} line={line}"));
    let wanted: Vec<String> = marked("//! ")
        .map(|(words, _)| words.into())
        .chain(placed)
        .collect();
    assert!(
        !values.is_empty() || !wanted.is_empty(),
        "{} expects nothing",
        case.display()
    );
    let mut left = report["diagnostics"].as_array().unwrap().clone();
    for words in &wanted {
        let found = left
            .iter()
            .position(|diagnostic| matches(words, diagnostic));
        left.remove(
            found.ok_or_else(|| format!("wanted `{words}` among {}", Value::from(left.clone())))?,
        );
    }
    left.retain(|diagnostic| !is_allowed(diagnostic));
    if !left.is_empty()
        || status != i32::from(wanted.iter().any(|words| words.starts_with("error")))
    {
        return Err(format!(
            "exit {status}, with unexpected {}",
            Value::from(left)
        ));
    }
    values
        .iter()
        .try_for_each(|words| check_value(words, &report["outputs"], &texels))
}

fn matches(words: &str, diagnostic: &Value) -> bool {
    let text = |value: &Value| value.as_str().map_or(value.to_string(), String::from);
    words
        .split_whitespace()
        .enumerate()
        .all(|(position, word)| match word.split_once('=') {
            None => diagnostic[["severity", "code"][position]] == word,
            Some(("says", word)) => format!("{} {}", diagnostic["message"], diagnostic["help"])
                .to_lowercase()
                .contains(&word.to_lowercase()),
            Some(("path", path)) => diagnostic["path"]
                .as_array()
                .is_some_and(|ids| ids.iter().map(text).collect::<Vec<_>>().join("/") == path),
            Some(("file", name)) => text(&diagnostic["file"]).ends_with(name),
            Some((field, value)) => text(&diagnostic[field]) == value,
        })
}

fn check_value(words: &[&str], outputs: &Value, texels: &[&str]) -> Result<(), String> {
    let found = match (words[0].split_once('@'), words[0].split_once('.')) {
        (Some((name, texel)), _) => {
            vec![&outputs[name]["at"][texels.iter().position(|other| *other == texel).unwrap()]]
        }
        (_, Some((name, statistic))) => vec![&outputs[name][statistic]],
        _ => vec![&outputs[words[0]]["min"], &outputs[words[0]]["max"]],
    };
    let number = |word: &str| word.parse::<f64>().unwrap();
    let tolerance = words
        .last()
        .and_then(|word| word.strip_prefix('~'))
        .map(number);
    let wanted = &words[1..words.len() - usize::from(tolerance.is_some())];
    let is_right = |channels: &&Value| {
        let channels: Vec<f64> = channels
            .as_array()
            .into_iter()
            .flatten()
            .map(|channel| channel.as_f64().unwrap_or(f64::NAN))
            .collect();
        let is_near = |(got, wanted): (&f64, &&str)| {
            (got - number(wanted)).abs() <= tolerance.unwrap_or(1e-5)
        };
        match wanted {
            _ if channels.is_empty() => false,
            ["<", bound] => channels.iter().all(|&channel| channel < number(bound)),
            [">", bound] => channels.iter().all(|&channel| channel > number(bound)),
            _ => channels.len() == wanted.len() && channels.iter().zip(wanted).all(is_near),
        }
    };
    if found.iter().all(is_right) {
        Ok(())
    } else {
        Err(format!("wanted `{}`, got {found:?}", words.join(" ")))
    }
}
