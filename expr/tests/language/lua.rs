//! Runs generated Lua, and tests what is particular to it.
//!
//! A program can link only one version, so 5.4 runs through `mlua`, and the others as the programs
//! `lua5.1` and `luajit`. Their tests are skipped if those are missing, except in CI.

use std::io::Write;
use std::process::{Command, Stdio};

use texgraph_expr::{Error, Expr, Function, Functions, Type, Value};

use crate::back_ends::{Case, Results, variables};
use crate::parse;

/// Loads `source` where `math` is the only global, and lists its results for `cases`.
const DRIVER: &str = "
local globals = {math = math}
local chunk = setfenv and setfenv(assert(loadstring(source)), globals)
  or assert(load(source, 'expression', 't', globals))
local compute = chunk()
local lines = {}
for index, case in ipairs(cases) do
  local result = compute((table.unpack or unpack)(case))
  local numbers = {}
  for lane, number in ipairs(type(result) == 'table' and result or {result}) do
    numbers[lane] = string.format('%.17g', number)
  end
  lines[index] = table.concat(numbers, ' ')
end
assert(next(globals, next(globals)) == nil, 'it has set a global')
output = table.concat(lines, '\\n')
";

pub(crate) fn in_mlua(expr: &Expr, functions: &Functions, cases: &[Case]) -> Results {
    let script = script(expr, functions, cases)? + "return output";
    let output = mlua::Lua::new().load(&script).eval::<String>();
    Ok(read(
        &output.unwrap_or_else(|error| panic!("{error}\n{script}")),
    ))
}

pub(crate) fn in_lua_5_1(expr: &Expr, functions: &Functions, cases: &[Case]) -> Results {
    Ok(in_program("lua5.1", &script(expr, functions, cases)?))
}

pub(crate) fn in_luajit(expr: &Expr, functions: &Functions, cases: &[Case]) -> Results {
    Ok(in_program("luajit", &script(expr, functions, cases)?))
}

pub(crate) fn is_installed(program: &str) -> bool {
    let is_installed = Command::new(program).arg("-v").output().is_ok();
    assert!(
        is_installed || std::env::var_os("CI").is_none(),
        "{program} is not installed"
    );
    is_installed
}

fn in_program(program: &str, script: &str) -> Vec<Vec<f64>> {
    let mut child = Command::new(program)
        .arg("-")
        .stdin(Stdio::piped())
        .stdout(Stdio::piped())
        .spawn()
        .unwrap();
    write!(child.stdin.take().unwrap(), "{script}io.write(output)").unwrap();
    let output = child.wait_with_output().unwrap();
    assert!(output.status.success(), "{script}");
    read(std::str::from_utf8(&output.stdout).unwrap())
}

fn script(expr: &Expr, functions: &Functions, cases: &[Case]) -> Result<String, Vec<Error>> {
    let lua = expr.to_lua(functions, &variables(&cases[0]))?;
    let mut script = format!(
        "local source = [==[{}]==]\nlocal cases = {{\n",
        lua.source()
    );
    for case in cases {
        let arguments: Vec<_> = case.iter().map(|(_, value)| argument(value)).collect();
        script += &format!("{{{}}},\n", arguments.join(", "));
    }
    Ok(script + "}" + DRIVER)
}

/// A whole number is written as an integer, as a caller might.
fn argument(value: &Value) -> String {
    let number = |&number: &f32| match f64::from(number).to_string().as_str() {
        "inf" => "math.huge".to_owned(),
        "-inf" => "-math.huge".to_owned(),
        "NaN" => "math.huge - math.huge".to_owned(),
        "-0" => "-1 / math.huge".to_owned(),
        digits => digits.to_owned(),
    };
    let numbers: Vec<_> = value.as_slice().iter().map(number).collect();
    match value {
        Value::Float(_) => numbers.concat(),
        _ => format!("{{{}}}", numbers.join(", ")),
    }
}

fn read(output: &str) -> Vec<Vec<f64>> {
    let numbers = |line: &str| line.split(' ').map(|word| word.parse().unwrap()).collect();
    output.lines().map(numbers).collect()
}

#[test]
fn the_source_holds_only_the_helpers_that_it_needs() {
    let lua = parse("sin(a) * 0.1").to_lua(&Functions::default(), &[("a", Type::Float)]);
    let expected = "\
local sin = math.sin
return function(p1)
  local v1
  v1 = p1 * 1.0
  v1 = sin(v1)
  v1 = v1 * 0.1
  return v1
end
";
    assert_eq!(lua.unwrap().source(), expected);
}

#[test]
fn the_largest_function_loads_in_every_version() {
    let names: Vec<_> = (0..65).map(|index| format!("k{index}")).collect();
    let case: Case = names
        .iter()
        .map(|name| (name.as_str(), 1.0.into()))
        .collect();
    let mut functions = Functions::default();
    let last = Function::from_expr("last", &variables(&case)[..64], parse("k63"));
    functions.add(last.lua("return k63")).unwrap();

    // Every variable and every local is in use during a call with the most arguments.
    let lets: String = (0..200)
        .map(|index| format!("let t{index} = k0 + {index};"))
        .collect();
    let terms: String = (0..200).map(|index| format!("+ t{index}")).collect();
    let expr = parse(&format!("{lets} last({}) {terms}", names[..64].join(",")));
    let most = [case[..64].to_vec()];
    let expected = Ok(vec![vec![20_101.0]]);
    assert_eq!(in_mlua(&expr, &functions, &most), expected);
    if is_installed("lua5.1") {
        assert_eq!(in_lua_5_1(&expr, &functions, &most), expected);
    }
    if is_installed("luajit") {
        assert_eq!(in_luajit(&expr, &functions, &most), expected);
    }
    assert_eq!(
        in_mlua(&expr, &functions, &[case]).unwrap_err()[0].code(),
        "limit"
    );
}

#[test]
fn a_parameter_that_lua_cannot_spell_is_refused() {
    for parameter in ["end", "größe"] {
        let function = Function::new("same", [parameter], |p: f32| p).lua("return 0");
        let error = Functions::default().add(function).unwrap_err();
        assert!(error.message().contains(parameter), "{error}");
    }
}
