// Blurs a panorama as a surface of some roughness does when it is seen head on.
//
// Microfacets are drawn from GGX's distribution, and each reads the mip level that is as wide as its
// share of the lobe, so that few samples leave no speckle. At a roughness of 1 the result is the
// mean by the cosine, which is also what a matte surface receives.

const SAMPLES = 64;

// Only the first number is used.
@group(0) @binding(0) var<uniform> roughness: vec4f;
@group(0) @binding(1) var sharp: texture_2d<f32>;
@group(0) @binding(2) var smoothly: sampler;

@fragment
fn main(in: Cover) -> @location(0) vec4f {
    if roughness.x == 0.0 {
        return textureSampleLevel(sharp, smoothly, in.uv, 0.0);
    }
    let normal = panorama_direction(in.uv);
    let east = normalize(cross(vec3f(0.0, 1.0, 0.0), normal));
    let north = cross(normal, east);
    let alpha_squared = pow(roughness.x, 4.0);
    let size = vec2f(textureDimensions(sharp));
    let texel_angle = 2.0 * PI * PI / (size.x * size.y);

    var sum = vec4f(0.0);
    for (var index = 0; index < SAMPLES; index++) {
        let seed = sunflower(index, SAMPLES);
        let share = dot(seed, seed);
        let cosine = sqrt((1.0 - share) / (1.0 + (alpha_squared - 1.0) * share));
        let aside = normalize(seed) * sqrt(max(1.0 - cosine * cosine, 0.0));
        let facet = east * aside.x + north * aside.y + normal * cosine;
        let incoming = reflect(-normal, facet);

        let sample_angle = 4.0 / (f32(SAMPLES) * distribution(alpha_squared, cosine));
        let level = clamp(0.5 * log2(sample_angle / texel_angle) + 0.5, 0.0, 6.0);
        let light = textureSampleLevel(sharp, smoothly, panorama_uv(incoming), level).rgb;
        sum += vec4f(light, 1.0) * max(dot(normal, incoming), 0.0);
    }
    return sum / sum.a;
}
