// Places the shape, reads its maps and draws the backdrop. `shading.wgsl` follows this.

// No vertex moves further than this share of a tile.
const DEEPEST = 0.15;
const PLAIN_ALBEDO = 0.3;
const PLAIN_ROUGHNESS = 0.8;
// Past the last level of any texture.
const LAST_LEVEL = 20.0;

struct Scene {
    clip_from_world: mat4x4f,
    world_from_view: mat4x4f,
    shadow_from_world: mat4x4f,
    to_light: vec3f,
    // The sky is turned with the light.
    sky_azimuth: f32,
    light_color: vec3f,
    exposure: f32,
    // Half of what is in view at a distance of 1.
    half_view: vec2f,
    floor_height: f32,
    // That of the shadow on the floor, or 0 for none.
    floor_radius: f32,
    tiling: f32,
    displacement: f32,
    // In tiles.
    vertex_spacing: f32,
    // 1 if the sky is the backdrop, and 0 for a plain wall.
    shows_sky: f32,
}

// They are in an order that has each pipeline read one run of them. `pack.wgsl` says what the maps hold.
@group(0) @binding(0) var sky: texture_2d<f32>;
@group(0) @binding(1) var sky_sampler: sampler;
@group(0) @binding(2) var<uniform> scene: Scene;
@group(0) @binding(3) var map_sampler: sampler;
@group(0) @binding(4) var relief_map: texture_2d<f32>;
@group(0) @binding(5) var color_map: texture_2d<f32>;
@group(0) @binding(6) var normal_map: texture_2d<f32>;
@group(0) @binding(7) var emissive_map: texture_2d<f32>;
@group(0) @binding(8) var shadows: texture_depth_2d;
@group(0) @binding(9) var shadow_sampler: sampler_comparison;

struct Vertex {
    @location(0) position: vec3f,
    @location(1) normal: vec3f,
    @location(2) tangent: vec4f,
    @location(3) uv: vec2f,
    @location(4) lift: vec3f,
    @location(5) is_textured: f32,
}

struct Point {
    @builtin(position) clip: vec4f,
    @location(0) position: vec3f,
    @location(1) normal: vec3f,
    @location(2) tangent: vec4f,
    @location(3) uv: vec2f,
    @location(4) is_textured: f32,
}

// Moves a vertex by how far its height is from the mean, so that the shape keeps its size.
fn displaced(vertex: Vertex, clip_from_world: mat4x4f) -> Point {
    let uv = vertex.uv * scene.tiling;
    let mean = textureSampleLevel(relief_map, map_sampler, vec2f(0.5), LAST_LEVEL);
    let implied_depth = mean.z / max(mean.w, 1e-4);
    let depth = select(DEFAULT_DEPTH, implied_depth, implied_depth > 1e-5);

    // Detail that falls between the vertices would only make them jitter.
    let texels_apart = f32(textureDimensions(relief_map).x) * scene.tiling * scene.vertex_spacing;
    let height = textureSampleLevel(relief_map, map_sampler, uv, log2(max(texels_apart, 1.0))).x;
    let offset = clamp((height - mean.x) * depth * scene.displacement, -DEEPEST, DEEPEST);
    let position = vertex.position + vertex.lift * offset / scene.tiling;
    let clip = clip_from_world * vec4f(position, 1.0);
    return Point(clip, position, vertex.normal, vertex.tangent, uv, vertex.is_textured);
}

@vertex
fn place(vertex: Vertex) -> Point {
    return displaced(vertex, scene.clip_from_world);
}

@vertex
fn place_for_light(vertex: Vertex) -> Point {
    return displaced(vertex, scene.shadow_from_world);
}

// What is more clear than not casts no shadow.
@fragment
fn cut_out(in: Point) {
    let opacity = textureSampleLevel(color_map, map_sampler, in.uv, 0.0).a;
    if opacity < 0.5 && in.is_textured > 0.5 {
        discard;
    }
}

@fragment
fn surface(in: Point, @builtin(front_facing) is_front: bool) -> @location(0) vec4f {
    var color = textureSample(color_map, map_sampler, in.uv);
    var bumps = textureSample(normal_map, map_sampler, in.uv);
    var emissive = textureSample(emissive_map, map_sampler, in.uv);
    var occlusion = textureSample(relief_map, map_sampler, in.uv).y;
    if in.is_textured < 0.5 {
        color = vec4f(vec3f(PLAIN_ALBEDO), 1.0);
        bumps = vec4f(0.0, 0.0, 1.0, PLAIN_ROUGHNESS);
        emissive = vec4f(0.0);
        occlusion = 1.0;
    }
    if color.a < 0.004 {
        discard;
    }

    // MikkTSpace has the axes used as they were interpolated, and only the sum normalised.
    let up = cross(in.normal, in.tangent.xyz) * in.tangent.w;
    let side = select(-1.0, 1.0, is_front);
    let normal = side * normalize(bumps.x * in.tangent.xyz + bumps.y * up + bumps.z * in.normal);

    // A mip level's normal is short by as much as those under it disagree, which looks like roughness.
    let agreement = clamp(length(bumps.xyz) + 0.002, 0.01, 1.0);
    let alpha_squared = pow(max(bumps.w, 0.03), 4.0) + (1.0 - agreement) / agreement;

    let material = Material(color.rgb, emissive.a, min(alpha_squared, 1.0), occlusion);
    let to_eye = normalize(scene.world_from_view[3].xyz - in.position);
    let unshadowed = light_reaching(in.position, side * normalize(in.normal));
    let light = shade(material, normal, to_eye, unshadowed) + emissive.rgb;
    return vec4f(for_display(light * scene.exposure), color.a);
}

// How much light is left on the floor along a ray, which is darkest under the shape.
fn floor_shade(direction: vec3f) -> f32 {
    let eye = scene.world_from_view[3].xyz;
    let fall = eye.y - scene.floor_height;
    if scene.floor_radius == 0.0 || direction.y >= 0.0 || fall <= 0.0 {
        return 1.0;
    }
    let place = (eye.xz - direction.xz * fall / direction.y) / scene.floor_radius;
    let contact = smoothstep(0.2, 1.25, length(place));
    let thrown = smoothstep(0.3, 2.0, length(place + 0.7 * scene.to_light.xz));
    return mix(0.3, 1.0, contact) * mix(0.45, 1.0, thrown);
}

@fragment
fn backdrop(in: Cover) -> @location(0) vec4f {
    let across = vec2f(in.uv.x * 2.0 - 1.0, 1.0 - in.uv.y * 2.0);
    let ray = (scene.world_from_view * vec4f(across * scene.half_view, -1.0, 0.0)).xyz;

    // The sky is seen through a wider lens than the shape, and out of focus.
    let square = across * scene.half_view / min(scene.half_view.x, scene.half_view.y);
    let wide = (scene.world_from_view * vec4f(0.6 * square + vec2f(0.0, 0.3), -1.0, 0.0)).xyz;
    let outdoors = 0.7 * sky_light(normalize(wide), 0.27) * scene.exposure;
    let wall = vec3f(0.056, 0.06, 0.068) * (0.22 + 1.0 / (1.0 + 0.6 * dot(square, square)));
    let light = mix(wall, outdoors, scene.shows_sky) * floor_shade(ray);

    // Noise of less than a step keeps dark gradients from showing bands.
    let dither = fract(dot(in.position.xy, vec2f(0.7548777, 0.5698403))) - 0.5;
    return vec4f(for_display(light) + dither / 255.0, 1.0);
}

