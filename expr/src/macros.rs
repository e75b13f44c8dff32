//! The `expr!` macro, which rewrites Rust syntax as calls to the builder.

use std::ops::Shl;

use crate::Expr;

/// Builds an [`Expr`] from Rust syntax, which the compiler checks.
///
/// It takes arithmetic, comparisons, `&&`, `||`, `!`, calls, swizzles, `v[1]`, `let k = a; body`
/// and `if c { a } else { b }`. A power is `a.pow(b)`, since Rust's `^` binds too loosely. `#name`
/// splices in a Rust variable that is a number, a [`Value`](crate::Value) or another expression.
///
/// Unlike in text, an `else` takes all that follows it, so an `if` before an operator needs
/// brackets.
///
/// ```
/// use texgraph_expr::expr;
///
/// let speed = 2.0;
/// let wave = expr!(let t = time * #speed; if uv.x < 0.5 && t > 1 { sin(t).pow(2) } else { 0 });
/// assert_eq!(wave.to_string(), "let t = time * 2; if uv.x < 0.5 and t > 1 then sin(t)^2 else 0");
/// ```
///
/// ```compile_fail
/// texgraph_expr::expr!(a * b ^ 2);
/// ```
#[macro_export]
macro_rules! expr {
    ($($tokens:tt)+) => { $crate::expr_tokens!([] $($tokens)+) };
}

/// Moves tokens into the leading brackets one at a time, rewriting them for the builder. Rust's own
/// parser then groups the result. Rules that start with `@` each gather the parts of one form.
#[doc(hidden)]
#[macro_export]
macro_rules! expr_tokens {
    // A `let`'s value runs up to the `;`.
    (@let $name:ident [$($value:tt)+] ; $($body:tt)+) => {
        $crate::build::let_in(
            stringify!($name),
            $crate::expr!($($value)+),
            $crate::expr!($($body)+),
        )
    };
    (@let $name:ident [$($value:tt)*] $next:tt $($rest:tt)*) => {
        $crate::expr_tokens!(@let $name [$($value)* $next] $($rest)*)
    };

    // An `if`'s condition runs up to the block that an `else` follows.
    (@if [$($condition:tt)+] { $($then:tt)+ } else $($otherwise:tt)+) => {
        $crate::build::if_else(
            $crate::expr!($($condition)+),
            $crate::expr!($($then)+),
            $crate::expr!($($otherwise)+),
        )
    };
    (@if [$($condition:tt)*] $next:tt $($rest:tt)*) => {
        $crate::expr_tokens!(@if [$($condition)* $next] $($rest)*)
    };

    // A call's arguments become an array: those that are done, and then the one in hand.
    (@list [$($done:tt)*] []) => { [$($done)*] };
    (@list [$($done:tt)*] [$($item:tt)+] $(, $($rest:tt)*)?) => {
        $crate::expr_tokens!(@list [$($done)* $crate::expr!($($item)+),] [] $($($rest)*)?)
    };
    (@list $done:tt [$($item:tt)*] $next:tt $($rest:tt)*) => {
        $crate::expr_tokens!(@list $done [$($item)* $next] $($rest)*)
    };

    (@compare $method:ident [$($done:tt)*] $($rest:tt)*) => {
        $crate::expr_tokens!([$($done)* << $crate::Comparison(|a, b| a.$method(b)) <<] $($rest)*)
    };

    // The forms that take all the rest, and the end of the tokens.
    ([] let $name:ident = $($rest:tt)+) => { $crate::expr_tokens!(@let $name [] $($rest)+) };
    ([$($done:tt)*] if $($rest:tt)+) => { $($done)* $crate::expr_tokens!(@if [] $($rest)+) };
    ([$($done:tt)+]) => { $($done)+ };

    // Operators.
    ($done:tt < $($rest:tt)*) => { $crate::expr_tokens!(@compare less $done $($rest)*) };
    ($done:tt <= $($rest:tt)*) => { $crate::expr_tokens!(@compare less_or_equal $done $($rest)*) };
    ($done:tt > $($rest:tt)*) => { $crate::expr_tokens!(@compare greater $done $($rest)*) };
    ($done:tt >= $($rest:tt)*) => {
        $crate::expr_tokens!(@compare greater_or_equal $done $($rest)*)
    };
    ($done:tt == $($rest:tt)*) => { $crate::expr_tokens!(@compare equal $done $($rest)*) };
    ($done:tt != $($rest:tt)*) => { $crate::expr_tokens!(@compare not_equal $done $($rest)*) };
    ($done:tt ^ $($rest:tt)*) => { compile_error!("write a power as `a.pow(b)`") };
    ([$($done:tt)*] && $($rest:tt)*) => { $crate::expr_tokens!([$($done)* &] $($rest)*) };
    ([$($done:tt)*] || $($rest:tt)*) => { $crate::expr_tokens!([$($done)* |] $($rest)*) };
    // This comes before literals, which would take the minus as their own.
    ([$($done:tt)*] - $($rest:tt)*) => { $crate::expr_tokens!([$($done)* -] $($rest)*) };

    // Operands and suffixes.
    ([$($done:tt)*] # $name:ident $($rest:tt)*) => {
        $crate::expr_tokens!(
            [$($done)* $crate::Expr::from(::core::clone::Clone::clone(&$name))]
            $($rest)*
        )
    };
    ([$($done:tt)*] . pow($($exponent:tt)+) $($rest:tt)*) => {
        $crate::expr_tokens!([$($done)* .pow($crate::expr!($($exponent)+))] $($rest)*)
    };
    ([$($done:tt)*] . $letters:ident $($rest:tt)*) => {
        $crate::expr_tokens!([$($done)* .swizzle(stringify!($letters))] $($rest)*)
    };
    ([$($done:tt)*] [$index:expr] $($rest:tt)*) => {
        $crate::expr_tokens!([$($done)* .element($index)] $($rest)*)
    };
    ([$($done:tt)*] $name:ident($($arguments:tt)*) $($rest:tt)*) => {
        $crate::expr_tokens!(
            [$($done)* $crate::build::call(
                stringify!($name),
                $crate::expr_tokens!(@list [] [] $($arguments)*),
            )]
            $($rest)*
        )
    };
    ([$($done:tt)*] $name:ident $($rest:tt)*) => {
        $crate::expr_tokens!([$($done)* $crate::build::var(stringify!($name))] $($rest)*)
    };
    ([$($done:tt)*] ($($inner:tt)+) $($rest:tt)*) => {
        $crate::expr_tokens!([$($done)* $crate::expr!($($inner)+)] $($rest)*)
    };
    ([$($done:tt)*] { $($inner:tt)+ } $($rest:tt)*) => {
        $crate::expr_tokens!([$($done)* $crate::expr!($($inner)+)] $($rest)*)
    };
    ([$($done:tt)*] $number:literal $($rest:tt)*) => {
        $crate::expr_tokens!(
            [$($done)* $crate::build::literal(
                #[allow(clippy::excessive_precision, reason = "the `f64` keeps the digits")]
                { $number as f32 },
                $number as f64,
            )]
            $($rest)*
        )
    };

    // Any other token means in Rust what it means in an expression.
    ([$($done:tt)*] $operator:tt $($rest:tt)*) => {
        $crate::expr_tokens!([$($done)* $operator] $($rest)*)
    };
}

/// Rust's comparisons must give `bool`, so `expr!` writes `a < b` as `a << Comparison(..) << b`. A
/// shift binds just as it should: looser than a sum, and tighter than the `&` and `|` that stand
/// for `and` and `or`.
pub struct Comparison(pub fn(Expr, Expr) -> Expr);

impl Shl<Comparison> for Expr {
    type Output = (Self, Comparison);

    fn shl(self, comparison: Comparison) -> Self::Output {
        (self, comparison)
    }
}

impl Shl<Expr> for (Expr, Comparison) {
    type Output = Expr;

    fn shl(self, right: Expr) -> Expr {
        let (left, Comparison(compare)) = self;
        compare(left, right)
    }
}
