// How a surface answers the sky and the light: glTF's model of metal and roughness.

// What anything but a metal reflects head on.
const DIELECTRIC = 0.04;
// The light's size, as the square of the GGX α that would blur a point as much.
const LIGHT_SPREAD = 0.001;
const SKY_LEVELS = 6.0;
const SHADOW_SAMPLES = 8;
// In the shadow map's UVs.
const PENUMBRA = 0.0016;

struct Material {
    base_color: vec3f,
    metallic: f32,
    // The fourth power of the roughness.
    alpha_squared: f32,
    occlusion: f32,
}

// The sky in a direction, as a surface of this roughness reflects it.
fn sky_light(direction: vec3f, roughness: f32) -> vec3f {
    let uv = panorama_uv(direction) - vec2f(scene.sky_azimuth / (2.0 * PI), 0.0);
    return textureSampleLevel(sky, sky_sampler, uv, roughness * (SKY_LEVELS - 1.0)).rgb;
}

// How much of the light gets to a point. `outwards` is the normal of the shape, without its maps.
fn light_reaching(position: vec3f, outwards: vec3f) -> f32 {
    // Stepping off the surface keeps it from shadowing itself.
    let seen = scene.shadow_from_world * vec4f(position + 0.005 * outwards, 1.0);
    let uv = vec2f(0.5, -0.5) * seen.xy + 0.5;
    var sum = 0.0;
    for (var index = 0; index < SHADOW_SAMPLES; index++) {
        let nearby = uv + PENUMBRA * sunflower(index, SHADOW_SAMPLES);
        sum += textureSampleCompareLevel(shadows, shadow_sampler, nearby, seen.z - 0.001);
    }
    let is_on_lit_side = smoothstep(-0.08, 0.12, dot(outwards, scene.to_light));
    return is_on_lit_side * sum / f32(SHADOW_SAMPLES);
}

// The share of even light that GGX reflects, as a scale and a bias on the reflectance head on. The
// fit is Karis's.
fn reflected_share(roughness: f32, facing: f32) -> vec2f {
    let terms = roughness * vec4f(-1.0, -0.0275, -0.572, 0.022) + vec4f(1.0, 0.0425, 1.04, -0.04);
    let grazing = min(terms.x * terms.x, exp2(-9.28 * facing)) * terms.x + terms.y;
    return max(vec2f(-1.04, 1.04) * grazing + terms.zw, vec2f(0.0));
}

// Smith's height-correlated visibility.
fn visibility(alpha_squared: f32, facing: f32, lit: f32) -> f32 {
    let cosines = vec2f(facing, lit);
    let masking = sqrt(cosines * cosines * (1.0 - alpha_squared) + alpha_squared);
    return 0.5 / dot(cosines.yx, masking);
}

// The light that leaves towards the eye.
fn shade(material: Material, mapped_normal: vec3f, to_eye: vec3f, unshadowed: f32) -> vec3f {
    // A normal map can turn a visible point away from the eye.
    let normal = normalize(mapped_normal + to_eye * max(0.02 - dot(mapped_normal, to_eye), 0.0));
    let facing = clamp(dot(normal, to_eye), 0.01, 1.0);
    let roughness = sqrt(sqrt(material.alpha_squared));
    let head_on = mix(vec3f(DIELECTRIC), material.base_color, material.metallic);

    // Light that bounces among the microfacets is put back, or rough metal would be too dark.
    let share = reflected_share(roughness, facing);
    let regained = 1.0 + head_on * (1.0 / (share.x + share.y) - 1.0);
    let specular = (head_on * share.x + share.y) * regained;
    let diffuse = material.base_color * (1.0 - material.metallic) * (1.0 - DIELECTRIC * share.x - share.y);

    // A rough lobe leans from the mirror's direction towards the normal.
    let lobe = normalize(mix(reflect(-to_eye, normal), normal, material.alpha_squared));
    let from_sky = diffuse * sky_light(normal, 1.0) + specular * sky_light(lobe, roughness);

    let lit = saturate(dot(normal, scene.to_light));
    let halfway = normalize(to_eye + scene.to_light);
    let spread = min(material.alpha_squared + LIGHT_SPREAD, 1.0);
    let fresnel = mix(head_on, vec3f(1.0), pow(max(1.0 - dot(to_eye, halfway), 1e-4), 5.0));
    let highlight = distribution(spread, dot(normal, halfway)) * visibility(spread, facing, lit);
    let from_light = (diffuse + PI * highlight * fresnel * regained) * scene.light_color * lit * unshadowed;

    // Hollows too small for the shadow map lose some direct light as well.
    return from_sky * material.occlusion + from_light * mix(0.7, 1.0, material.occlusion);
}

// sRGB codes. Light is left alone up to a knee, so that albedo can be judged, and then rolls off
// towards white, as in Khronos's neutral tone mapping.
fn for_display(light: vec3f) -> vec3f {
    const KNEE = 0.7;
    let peak = max(max(light.r, light.g), max(light.b, KNEE));
    let mapped_peak = 1.0 - (1.0 - KNEE) * (1.0 - KNEE) / (peak + 1.0 - 2.0 * KNEE);
    let whiteness = 1.0 - 1.0 / (0.15 * (peak - mapped_peak) + 1.0);
    let mapped = mix(light * mapped_peak / peak, vec3f(mapped_peak), whiteness);
    let curved = 1.055 * pow(max(mapped, vec3f(1e-6)), vec3f(1.0 / 2.4)) - 0.055;
    return select(curved, 12.92 * mapped, mapped <= vec3f(0.0031308));
}
