// Paints an environment as a panorama of linear light.
//
// The light that casts shadows is not in it. That stands above the z axis, and the panorama is turned
// with it.

const STUDIO = 0u;
const DAYLIGHT = 1u;
const SUNSET = 2u;

// Only the first number is used.
@group(0) @binding(0) var<uniform> choice: vec4u;

// 1 within a rectangle about a bearing, given half of its sides. All are in radians.
fn panel(direction: vec3f, bearing: vec2f, half_size: vec2f) -> f32 {
    let centre = panorama_direction(vec2f(bearing.x / (2.0 * PI) + 0.5, 0.5 - bearing.y / PI));
    let across = normalize(cross(vec3f(0.0, 1.0, 0.0), centre));
    let depth = max(dot(direction, centre), 1e-3);
    let place = vec2f(dot(direction, across), dot(direction, cross(centre, across))) / depth;
    let inside = smoothstep(vec2f(-0.02), vec2f(0.02), half_size - abs(place));
    // A lamp is brightest in its middle, which gives a polished surface a gradient to show.
    let offset = place / half_size;
    return inside.x * inside.y * max(1.2 - 0.3 * dot(offset, offset), 0.0);
}

// Waves of ever finer size that bend each other, from about -1 to 1.
fn billows(place: vec3f) -> f32 {
    var at = place;
    var sum = 0.0;
    var weight = 0.55;
    for (var octave = 0; octave < 5; octave++) {
        at += 0.6 * sin(at.yzx + vec3f(1.3, 4.1, 2.2));
        sum += weight * dot(sin(at), cos(at.zxy)) * 0.67;
        at = at.zxy * 1.93;
        weight *= 0.55;
    }
    return sum;
}

fn cloud_cover(direction: vec3f) -> f32 {
    let overhead = direction.xz / (max(direction.y, 0.0) + 0.22);
    return smoothstep(0.0, 0.7, billows(vec3f(overhead * 1.7, 0.4)));
}

// Lays hills and the ground over a sky. Far off, they fade into it.
fn with_land(direction: vec3f, sky: vec3f, land: vec3f) -> vec3f {
    let ridge = 0.035 + 0.05 * billows(vec3f(direction.xz * 3.0, 2.0));
    let below = ridge - direction.y;
    let patchy = land * (1.0 + 0.3 * billows(direction * vec3f(4.0, 14.0, 4.0)));
    let hazy = mix(patchy, sky, 0.3 * exp(-9.0 * max(below, 0.0)));
    return mix(sky, hazy, smoothstep(-0.006, 0.006, below));
}

fn studio(direction: vec3f) -> vec3f {
    let walls = vec3f(0.15, 0.16, 0.18) * (1.0 + 0.35 * direction.y);
    var light = mix(vec3f(0.075, 0.07, 0.064), walls, smoothstep(-0.25, 0.0, direction.y));
    light += vec3f(1.7, 1.62, 1.5) * panel(direction, vec2f(0.0, 0.55), vec2f(0.3, 0.24));
    light += vec3f(1.4) * panel(direction, vec2f(1.2, 1.25), vec2f(0.45, 0.2));
    light += vec3f(1.3, 1.45, 1.7) * panel(direction, vec2f(2.05, 0.1), vec2f(0.17, 0.55));
    light += vec3f(3.6, 4.0, 4.7) * panel(direction, vec2f(3.3, 0.3), vec2f(0.15, 0.6));
    light += vec3f(0.9, 0.85, 0.8) * panel(direction, vec2f(-1.7, 0.2), vec2f(0.2, 0.5));
    light += vec3f(0.5, 0.47, 0.42) * panel(direction, vec2f(0.6, -0.45), vec2f(0.5, 0.15));
    return light;
}

fn daylight(direction: vec3f) -> vec3f {
    let height = sqrt(max(direction.y, 0.0));
    let blue = mix(vec3f(0.62, 0.72, 0.84), vec3f(0.11, 0.25, 0.62), height);
    let glare = pow(max(dot(direction, vec3f(0.0, 0.717, 0.697)), 0.0), 8.0);
    let sky = mix(blue, vec3f(0.95), 0.8 * cloud_cover(direction)) + 0.5 * glare;
    return with_land(direction, sky, vec3f(0.15, 0.15, 0.095));
}

fn sunset(direction: vec3f) -> vec3f {
    let height = max(direction.y, 0.0);
    let sunward = pow(saturate(0.5 + 0.5 * direction.z), 3.0);
    let horizon = mix(vec3f(0.5, 0.26, 0.24), vec3f(2.2, 0.8, 0.2), sunward);
    let clear = mix(vec3f(0.09, 0.13, 0.3), horizon, exp(-4.5 * height));
    let clouds = mix(vec3f(0.3, 0.18, 0.24), vec3f(1.2, 0.42, 0.22), sunward);
    let sky = mix(clear, clouds, 0.7 * cloud_cover(direction));
    return with_land(direction, sky, vec3f(0.055, 0.038, 0.034));
}

fn night(direction: vec3f) -> vec3f {
    let glow = exp(-5.0 * max(direction.y, 0.0));
    let clear = mix(vec3f(0.008, 0.014, 0.036), vec3f(0.035, 0.04, 0.07), glow);
    let sky = clear * (1.0 + 0.8 * cloud_cover(direction));
    var light = with_land(direction, sky, vec3f(0.008, 0.008, 0.011));
    light += vec3f(26.0, 12.0, 3.5) * panel(direction, vec2f(2.5, 0.3), vec2f(0.08, 0.08));
    light += vec3f(3.0, 1.8, 0.8) * panel(direction, vec2f(1.7, 0.05), vec2f(0.07, 0.11));
    light += vec3f(1.0, 4.0, 5.0) * panel(direction, vec2f(-1.1, 0.12), vec2f(0.16, 0.04));
    return light;
}

@fragment
fn main(in: Cover) -> @location(0) vec4f {
    let direction = panorama_direction(in.uv);
    switch choice.x {
        case STUDIO: { return vec4f(studio(direction), 1.0); }
        case DAYLIGHT: { return vec4f(daylight(direction), 1.0); }
        case SUNSET: { return vec4f(sunset(direction), 1.0); }
        default: { return vec4f(night(direction), 1.0); }
    }
}
