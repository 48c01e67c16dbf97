//! Godot's textures, as pictures or as ramps of colour.

use glam::{DVec2, DVec4};
use image::imageops::{self, FilterType};
use image::{Rgba, RgbaImage};

use super::svg;
use crate::Result;
use crate::godot::curves::{Fill, Gradient};
use crate::godot::object::Object;
use crate::godot::project::{Found, Project, has_ending};
use crate::godot::raster::Raster;
use crate::pictures::Picture;

/// Of textures that show another.
const MAX_DEPTH: u32 = 4;
/// Pixels that are to stay sharp are enlarged to about this many a side.
const BLOCKY_SIDE: u32 = 256;

pub(super) type Ramp = Box<dyn Fn(f64) -> DVec4>;

/// One that cannot be had is a warning.
pub(super) fn read(owner: &Object, key: &str, project: &mut Project) -> Result<Option<Picture>> {
    let Some(texture) = project.resource(owner, key)? else { return Ok(None) };
    let warn =
        |cause| owner.warn(key, format_args!("{:?} is {cause}, so a dot is drawn", texture.name()));
    Ok(picture(&texture, 0, project)?.map_err(warn).ok())
}

fn picture(texture: &Object, depth: u32, project: &mut Project) -> Result<Found<Picture>> {
    let mut inner = |key| match project.resource(texture, key)?.filter(|_| depth < MAX_DEPTH) {
        Some(it) => Ok(picture(&it, depth + 1, project)?
            .map_err(|cause| format!("made of {:?}, which is {cause}", it.name()))),
        None => Ok(Err("empty".to_owned())),
    };
    Ok(match (&*texture.class, &texture.path) {
        (_, Some(path)) if texture.is_foreign() => file(path, project),
        ("CanvasTexture", _) => inner("diffuse_texture")?,
        ("AtlasTexture", _) => {
            let region = texture.array::<4>("region")?.map(|it| it.map(|side| side.round() as u32));
            let part = |whole: Picture| match region.filter(|it| it[2] > 0 && it[3] > 0) {
                Some(region) => whole.crop(region).ok_or_else(|| "outside its atlas".to_owned()),
                None => Ok(whole),
            };
            inner("atlas")?.and_then(part)
        }
        ("GradientTexture1D" | "GradientTexture2D", _) => {
            let (color, is_line) = (gradient(texture, project)?, texture.class.ends_with("1D"));
            let width = texture.whole("width", if is_line { 256 } else { 64 })?;
            let size =
                [width, if is_line { 1 } else { texture.whole("height", 64)? }].map(|it| it.max(1));
            let last = DVec2::from(size.map(|it| f64::from(it - 1).max(1.0)));
            let pixel = |x, y| bytes(color(DVec2::new(f64::from(x), f64::from(y)) / last));
            project
                .context
                .album
                .reserve(size)
                .map(|()| RgbaImage::from_fn(size[0], size[1], pixel).into())
        }
        ("ImageTexture", _) => Raster::of(texture, project)?.and_then(|raster| {
            project.context.album.reserve(raster.size)?;
            let channels = raster.pixels().flat_map(|it| bytes(it).0).collect();
            Ok(RgbaImage::from_raw(raster.size[0], raster.size[1], channels)
                .ok_or("damaged")?
                .into())
        }),
        _ => Err("a kind of texture that is not read".to_owned()),
    })
}

fn bytes(color: DVec4) -> Rgba<u8> {
    Rgba(color.to_array().map(|it| (it * 255.0).round() as u8))
}

fn file(path: &str, project: &mut Project) -> Found<Picture> {
    if !project.pictures.contains_key(path) {
        let found = project.bytes(path).and_then(|file| match has_ending(path, ".svg") {
            true => {
                let scale = project.setting(&format!("{path}.import"), "svg/scale");
                svg::draw(
                    &file,
                    scale.and_then(|it| it.number()).unwrap_or(1.0) as f32,
                    &mut project.context.album,
                )
            }
            false => project.context.album.decode(file),
        });
        project.pictures.insert(path.to_owned(), found);
    }
    project.pictures[path].clone()
}

/// A gradient texture's colour at each place.
fn gradient(texture: &Object, project: &mut Project) -> Result<impl Fn(DVec2) -> DVec4 + use<>> {
    let source = project.resource(texture, "gradient")?;
    let gradient = source.as_ref().filter(|it| !it.is_foreign()).map(Gradient::of).transpose()?;
    if let Some(source) = source.filter(Object::is_foreign) {
        source.note(format_args!("{} cannot be read, so it is white", source.name()));
    }
    let (fill, most) = (Fill::of(texture)?, if texture.flag("use_hdr")? { f64::MAX } else { 1.0 });
    Ok(move |place| {
        gradient.as_ref().map_or(DVec4::ONE, |it| it.at(fill.at(place)).min(DVec4::splat(most)))
    })
}

/// A gradient, or any texture. Godot reads that along its diagonal.
pub(super) fn ramp(owner: &Object, key: &str, project: &mut Project) -> Result<Option<Ramp>> {
    let Some(source) = project.resource(owner, key)? else { return Ok(None) };
    if source.class == "Gradient" && !source.is_foreign() {
        let gradient = Gradient::of(&source)?;
        return Ok(Some(Box::new(move |at| gradient.at(at))));
    } else if source.class.starts_with("GradientTexture") && !source.is_foreign() {
        let color = gradient(&source, project)?;
        return Ok(Some(Box::new(move |at| color(DVec2::splat(at)))));
    }
    let along = |Picture { pixels, .. }: Picture| -> Ramp {
        Box::new(move |at| {
            let pixel = imageops::sample_nearest(&*pixels, at as f32, at as f32);
            pixel.map_or(DVec4::ONE, |it| DVec4::from(it.0.map(f64::from)) / 255.0)
        })
    };
    let warn =
        |cause| owner.warn(key, format_args!("{:?} is {cause}, so it is left out", source.name()));
    Ok(picture(&source, 0, project)?.map(along).map_err(warn).ok())
}

/// For Godot's nearest filter, since viewers always smooth a texture.
pub(super) fn blocky(picture: Picture) -> Picture {
    let (width, height) = picture.pixels.dimensions();
    match BLOCKY_SIDE / width.max(height) {
        0 | 1 => picture,
        times => {
            imageops::resize(&*picture.pixels, width * times, height * times, FilterType::Nearest)
                .into()
        }
    }
}
