//! The pictures that come along.

use std::io::Cursor;

use serde_json::json;
use sparkcast_import::{Folder, Imported, Options, import};

use crate::support::*;

fn embedding(file: &[u8]) -> Imported {
    read(plist(&format!("textureFileName=particle.png textureImageData={}", packed(file))))
}

fn pixels(imported: &Imported) -> image::RgbaImage {
    image::load_from_memory(&imported.textures[0].file).unwrap().into_rgba8()
}

#[test]
fn two_textures_with_one_name_stay_two() {
    let [red, blue, again] = [[255, 0, 0, 255], [0, 0, 255, 255], [255, 0, 0, 255]]
        .map(|color| embedding(&png(color, 2, 2)));
    assert_ne!(look(&red)["texture"], look(&blue)["texture"]);
    assert_eq!(red.textures, again.textures);
    assert_eq!(look(&blue)["texture"], blue.textures[0].name);
}

#[test]
fn a_tiff_under_a_png_name_keeps_its_straight_alpha() {
    let mut file = Cursor::new(Vec::new());
    tiff::encoder::TiffEncoder::new(&mut file)
        .unwrap()
        .write_image::<tiff::encoder::colortype::RGBA8>(1, 1, &[200, 100, 50, 128])
        .unwrap();
    assert_eq!(pixels(&embedding(file.get_ref()))[(0, 0)].0, [200, 100, 50, 128]);
}

#[test]
fn a_missing_or_damaged_one_is_a_dot_and_a_warning() {
    let cut = &packed(&png([9; 4], 2, 2))[..40];
    for (imported, key) in [
        (read(plist("textureFileName=absent.png")), "textureFileName: \"absent.png\" is not found"),
        (read(plist("textureFileName=whirl.pex")), "not a whole PNG"),
        (read(plist(&format!("textureFileName= textureImageData={cut}"))), "textureImageData"),
        (embedding(b"II*\0 and no more"), "textureImageData"),
    ] {
        assert_warns(&imported, &[key]);
        assert!(imported.textures.is_empty() && look(&imported)["texture"].is_null());
    }
}

#[test]
fn no_path_leads_out_of_the_files_folder() {
    let root = tempfile::tempdir().unwrap();
    let (secret, folder) = (root.path().join("secret.png"), root.path().join("effects"));
    std::fs::create_dir_all(folder.join("Art")).unwrap();
    [&secret, &folder.join("Art/Below.PNG")]
        .into_iter()
        .for_each(|path| std::fs::write(path, png([1; 4], 1, 1)).unwrap());
    #[cfg(unix)]
    std::os::unix::fs::symlink(&secret, folder.join("link.png")).unwrap();
    for (path, count) in [
        ("art\\below.png", 1),
        ("../secret.png", 0),
        (secret.to_str().unwrap(), 0),
        ("link.png", 0),
    ] {
        let file = plist(&format!("textureFileName={path}"));
        let imported =
            import(file.as_bytes(), &Options::default(), &mut Folder::beside(&folder.join("a")))
                .unwrap()
                .unwrap();
        assert_eq!(imported.textures.len(), count, "{path}");
    }
}

#[test]
fn several_pictures_and_a_sheets_frames_become_a_flipbook() {
    let folder = tempfile::tempdir().unwrap();
    let frame = json!({ "frame": { "x": 0, "y": 0, "w": 2, "h": 4 }, "rotated": true, "trimmed": true, "spriteSourceSize": { "x": 4, "y": 0 }, "sourceSize": { "w": 6, "h": 4 } });
    let sheet =
        json!({ "frames": { "coin": frame }, "meta": { "image": "sheet.png" } }).to_string();
    for (name, file) in [
        ("sheet.json", sheet.into_bytes()),
        ("sheet.png", png([0, 255, 0, 255], 4, 2)),
        ("red.png", png([255, 0, 0, 255], 2, 2)),
    ] {
        std::fs::write(folder.path().join(name), file).unwrap();
    }
    let behavior =
        json!({ "type": "textureRandom", "config": { "textures": ["red.png", "coin", "absent"] } });
    let file = json!({ "lifetime": { "max": 1 }, "behaviors": [behavior] }).to_string();
    let imported =
        import(file.as_bytes(), &Options::default(), &mut Folder::beside(&folder.path().join("a")))
            .unwrap()
            .unwrap();
    assert_warns(&imported, &["\"absent\" is not found, so it is left out"]);
    assert_eq!(
        look(&imported)["flipbook"],
        json!({ "columns": 2, "rows": 1, "frames": 2, "fps": 0, "random_start": true })
    );
    assert_eq!((&look(&imported)["size"], &look(&imported)["height"]), (&json!(10), &json!(8)));
    assert_eq!(
        [4, 13, 17].map(|x| pixels(&imported)[(x, 4)].0),
        [[255, 0, 0, 255], [0; 4], [0, 255, 0, 255]]
    );
}
