//! The lights, and how a surface answers them. The camera looks along −z, with y up.

use std::f32::consts::PI;

use super::material::Surface;
use super::vector::{Vector, grey, smoothstep, vector};

/// The one light that casts shadows comes from the upper left, low enough to show relief.
pub(super) const KEY_DIRECTION: Vector = vector(-0.78, 0.478, 0.404);
/// What a white matte surface that faces the key light gives back.
const KEY: Vector = vector(1.2, 1.14, 1.05);
/// The key light's size, as the GGX α that would blur a point as much.
const KEY_SPREAD: f32 = 0.035;
/// What anything but a metal reflects head on.
const DIELECTRIC_REFLECTANCE: f32 = 0.04;
const FLOOR: Vector = vector(0.06, 0.054, 0.048);
const CEILING: Vector = vector(0.175, 0.188, 0.21);

pub(super) struct Studio {
    softboxes: [Softbox; 4],
}

/// A glowing rectangle, far away.
struct Softbox {
    direction: Vector,
    axes: [Vector; 2],
    /// Half of each side, in radians.
    extent: [f32; 2],
    radiance: Vector,
}

impl Softbox {
    fn new(direction: Vector, extent: [f32; 2], radiance: Vector) -> Self {
        let direction = direction.unit();
        let across = vector(0.0, 1.0, 0.0).cross(direction).unit();
        Self {
            direction,
            axes: [across, direction.cross(across)],
            extent,
            radiance,
        }
    }

    /// How much of its radiance is seen in a direction, with its edges blurred.
    fn seen(&self, direction: Vector, blur: f32) -> f32 {
        // The stereographic projection takes every direction but the opposite one to its plane.
        let projection = 2.0 / (1.001 + direction.dot(self.direction));
        let inside = |axis: usize| {
            let offset = direction.dot(self.axes[axis]) * projection;
            step(offset + self.extent[axis], blur) - step(offset - self.extent[axis], blur)
        };
        // A real softbox is brighter at one end, which gives a polished surface a gradient to show.
        let falloff = 1.0 + 0.5 * direction.dot(self.axes[1]) / (self.extent[1] + blur + 0.3);
        inside(0) * inside(1) * falloff.max(0.0)
    }

    /// How much of its radiance a white matte surface with this normal gives back.
    fn diffused(&self, normal: Vector) -> f32 {
        let solid_angle = 4.0 * self.extent[0] * self.extent[1];
        let cosine = normal.dot(self.direction);
        // A large light wraps a little way round.
        let wrapped = cosine.max(0.0).max(0.25 * smoothstep(-0.35, 0.5, cosine));
        solid_angle / PI * wrapped
    }
}

impl Studio {
    pub(super) fn new() -> Self {
        let top = Softbox::new(vector(-0.3, 0.91, 0.28), [0.4, 0.2], grey(1.35));
        let fill = Softbox::new(
            vector(0.9, -0.02, 0.43),
            [0.13, 0.5],
            vector(1.3, 1.42, 1.65),
        );
        let rim = Softbox::new(vector(0.7, 0.3, -0.65), [0.14, 0.55], vector(4.2, 4.6, 5.3));
        let bounce = Softbox::new(
            vector(-0.5, -0.3, 0.81),
            [0.42, 0.16],
            vector(0.6, 0.56, 0.5),
        );
        Self {
            softboxes: [top, fill, rim, bounce],
        }
    }

    /// The light that leaves towards `view`. `shadow` is how much of the key light arrives.
    pub(super) fn shade(
        &self,
        surface: &Surface,
        normal: Vector,
        view: Vector,
        shadow: f32,
    ) -> Vector {
        // A normal map can turn a visible point away from the eye.
        let normal = (normal + view * (0.02 - normal.dot(view)).max(0.0)).unit();
        let facing = normal.dot(view).clamp(0.01, 1.0);
        let Surface {
            base_color,
            spread,
            metallic,
            occlusion,
            ..
        } = *surface;
        let head_on = grey(DIELECTRIC_REFLECTANCE).mix(base_color, metallic);

        let [scale, bias] = reflected_share(spread.sqrt(), facing);
        // Light that bounces among the microfacets is put back, or rough metal would be too dark.
        let regained = grey(1.0) + head_on * (1.0 / (scale + bias) - 1.0);
        let specular = (head_on * scale + grey(bias)) * regained;
        // What the surface reflects does not reach the pigment under it.
        let diffuse =
            base_color * ((1.0 - metallic) * (1.0 - (DIELECTRIC_REFLECTANCE * scale + bias)));

        // A crevice in a bright material is lit by its own walls.
        let open = base_color.map(|albedo| occlusion / (1.0 - 0.7 * albedo * (1.0 - occlusion)));
        let mirrored = normal * (2.0 * facing) - view;
        let reflected = self.radiance(mirrored.mix(normal, spread * spread).unit(), spread);
        let ambient = (diffuse * self.irradiance(normal) + specular * reflected) * open;

        // The key light adds its diffuse share and a highlight.
        let lit = normal.dot(KEY_DIRECTION).max(0.0);
        let halfway = (view + KEY_DIRECTION).unit();
        let fresnel = head_on.mix(grey(1.0), fifth_power(1.0 - view.dot(halfway)));
        let highlight = ggx(
            (spread * spread + KEY_SPREAD * KEY_SPREAD).min(1.0),
            normal.dot(halfway),
            facing,
            lit,
        );
        let direct = (diffuse + fresnel * regained * (PI * highlight))
            * KEY
            * (lit * shadow * (0.7 + 0.3 * occlusion));
        ambient + direct + surface.emissive
    }

    /// The surroundings in a direction, blurred as a GGX lobe of this α blurs them.
    fn radiance(&self, direction: Vector, spread: f32) -> Vector {
        let blur = 0.025 + 1.3 * spread;
        let horizon = 0.5 + 0.7 * step(direction.y + 0.12, 0.03 + blur) + 0.15 * direction.y;
        let mut sum = FLOOR.mix(CEILING, horizon);
        for softbox in &self.softboxes {
            sum = sum + softbox.radiance * softbox.seen(direction, blur);
        }
        sum
    }

    /// What a white matte surface with this normal gives back of the surroundings.
    fn irradiance(&self, normal: Vector) -> Vector {
        let mut sum = FLOOR.mix(CEILING, 0.54 + 0.45 * normal.y);
        for softbox in &self.softboxes {
            sum = sum + softbox.radiance * softbox.diffused(normal);
        }
        sum
    }
}

/// A step from −½ to ½, blurred by the distribution of GGX's slopes along one axis.
fn step(offset: f32, blur: f32) -> f32 {
    0.5 * offset / (offset * offset + blur * blur).sqrt()
}

/// GGX's distribution times Smith's height-correlated visibility.
fn ggx(spread_squared: f32, to_halfway: f32, to_view: f32, to_light: f32) -> f32 {
    let falloff = to_halfway * to_halfway * (spread_squared - 1.0) + 1.0;
    let masking = |cosine: f32| (cosine * cosine * (1.0 - spread_squared) + spread_squared).sqrt();
    spread_squared / (PI * falloff * falloff) * 0.5
        / (to_light * masking(to_view) + to_view * masking(to_light))
}

/// The share of even light that GGX reflects, as a scale and a bias on the reflectance head on. The
/// fit is Karis's.
fn reflected_share(roughness: f32, facing: f32) -> [f32; 2] {
    let smooth = 1.0 - roughness;
    let grazing =
        (smooth * smooth).min(libm::exp2f(-9.28 * facing)) * smooth + 0.0425 - 0.0275 * roughness;
    [
        1.04 - 0.572 * roughness - 1.04 * grazing,
        (1.04 * grazing + 0.022 * roughness - 0.04).max(0.0),
    ]
}

fn fifth_power(value: f32) -> f32 {
    (value * value) * (value * value) * value
}

/// Leaves colours alone up to a knee, so that albedo can be judged, then rolls highlights off
/// towards white.
pub(super) fn tone_map(color: Vector) -> Vector {
    const KNEE: f32 = 0.7;
    let peak = color.x.max(color.y).max(color.z);
    if peak <= KNEE {
        return color;
    }
    let mapped = 1.0 - (1.0 - KNEE) * (1.0 - KNEE) / (peak + 1.0 - 2.0 * KNEE);
    let whiteness = 1.0 - 1.0 / (0.15 * (peak - mapped) + 1.0);
    (color * (mapped / peak)).mix(grey(mapped), whiteness)
}
