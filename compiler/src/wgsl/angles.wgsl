
// The compiler writes these for a kernel's `sin`, `cos` and `tan`, since WGSL lets a driver's own err by 2^-11.
// The CPU back end runs the same series as single instructions.

// The sine and the cosine of an angle.
fn tg_sin_cos(angle: f32) -> vec2f {
    // Beyond this, the products below are no longer exact.
    if !(abs(angle) < 100000.0) {
        return vec2f(sin(angle), cos(angle));
    }
    // Take away whole quarter turns. A quarter turn is in three parts, of which the first two are short.
    // Each `max` changes no value, and keeps a driver from adding the parts up.
    let quarters = round(angle * 0.63661975);
    var rest = max(angle - quarters * 1.5703125, -100.0);
    rest = max(rest - quarters * 4.837513e-4, -100.0);
    rest -= quarters * 7.54979e-8;

    let square = rest * rest;
    let sine = rest + rest * square * (((square * (1.0 / 362880.0) - 1.0 / 5040.0) * square + 1.0 / 120.0) * square - 1.0 / 6.0);
    let cosine = (((square * (1.0 / 40320.0) - 1.0 / 720.0) * square + 1.0 / 24.0) * square - 0.5) * square + 1.0;
    let quadrant = i32(quarters);
    let turned = select(vec2f(sine, cosine), vec2f(cosine, -sine), (quadrant & 1) != 0);
    return select(turned, -turned, (quadrant & 2) != 0);
}

fn tg_sin(angle: f32) -> f32 { return tg_sin_cos(angle).x; }
fn tg_cos(angle: f32) -> f32 { return tg_sin_cos(angle).y; }
fn tg_tan(angle: f32) -> f32 {
    let both = tg_sin_cos(angle);
    return both.x / both.y;
}

// WGSL overloads only its own functions, so each size of vector has a name.
fn tg_sin2(a: vec2f) -> vec2f { return vec2f(tg_sin(a.x), tg_sin(a.y)); }
fn tg_sin3(a: vec3f) -> vec3f { return vec3f(tg_sin(a.x), tg_sin(a.y), tg_sin(a.z)); }
fn tg_sin4(a: vec4f) -> vec4f { return vec4f(tg_sin(a.x), tg_sin(a.y), tg_sin(a.z), tg_sin(a.w)); }
fn tg_cos2(a: vec2f) -> vec2f { return vec2f(tg_cos(a.x), tg_cos(a.y)); }
fn tg_cos3(a: vec3f) -> vec3f { return vec3f(tg_cos(a.x), tg_cos(a.y), tg_cos(a.z)); }
fn tg_cos4(a: vec4f) -> vec4f { return vec4f(tg_cos(a.x), tg_cos(a.y), tg_cos(a.z), tg_cos(a.w)); }
fn tg_tan2(a: vec2f) -> vec2f { return vec2f(tg_tan(a.x), tg_tan(a.y)); }
fn tg_tan3(a: vec3f) -> vec3f { return vec3f(tg_tan(a.x), tg_tan(a.y), tg_tan(a.z)); }
fn tg_tan4(a: vec4f) -> vec4f { return vec4f(tg_tan(a.x), tg_tan(a.y), tg_tan(a.z), tg_tan(a.w)); }
