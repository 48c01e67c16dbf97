//! Stored textures beside the built-in ones, files that bring pictures, and long lists.

use serde_json::{Value, json};

use crate::support::{Server, grey_png};

#[test]
fn a_stored_texture_changes_no_built_in_effect() {
    let server = Server::start();
    server.expect(
        201,
        "PUT /v1/effects/own",
        json!({ "layers": [{ "emit": { "rate": 1 }, "life": 1, "look": { "texture": "star" } }] }),
    );
    for effect in ["hit", "wand", "own"] {
        server.expect(201, "POST emitters", json!({ "effect": effect }));
    }
    let stored: Value = serde_json::from_reader(
        server.raw("PUT /v1/textures/star", grey_png(2, 2, 9)).body_mut().as_reader(),
    )
    .unwrap();
    assert_eq!(stored["edited_emitters"], 1);

    let server = server.crash(&[]);
    for (params, grey) in [(json!({ "count": 9 }), 10), (json!({ "texture": "star" }), 11)] {
        server.expect(
            201,
            "POST /v1/scenes/t/emitters",
            json!({ "effect": "hit", "params": params }),
        );
        let mut stored = server.raw("PUT /v1/textures/star", grey_png(2, 2, grey));
        assert_eq!(stored.body_mut().read_json::<Value>().unwrap()["edited_emitters"], 1);
    }
}

#[test]
fn a_form_brings_its_pictures_and_stores_each_once_or_none() {
    let server = Server::with(&["--limit", "textures=1"]);
    let torch = include_str!("../import/tests/fixtures/torch.p");
    let emitter = |picture: &str| torch.replace("glow.png", picture) + "\n\n";
    let put = |pictures: &[&str]| {
        let part = |role: &str, name: &str, bytes: &[u8]| {
            let head = format!(
                "--edge\r\nContent-Disposition: form-data; name=\"{role}\"; filename=\"{name}\"\r\n\r\n"
            );
            [head.as_bytes(), bytes, b"\r\n"].concat()
        };
        let mut form = part(
            "file",
            "fire.p",
            pictures.iter().map(|it| emitter(it)).collect::<String>().as_bytes(),
        );
        (0..)
            .zip(pictures)
            .for_each(|(grey, name)| form.extend(part("picture", name, &grey_png(2, 2, grey))));
        let caller = server.header("content-type", "multipart/form-data; boundary=edge");
        let mut answer = caller.raw("PUT /v1/effects/fire", [&form[..], b"--edge--\r\n"].concat());
        (answer.status().as_u16(), answer.body_mut().read_to_string().unwrap())
    };
    let stored = || server.get("/v1/textures")["textures"].as_array().unwrap().len();
    let (status, answer) = put(&["星.png", "月.png"]);
    assert_eq!((status, stored()), (409, 0), "{answer}");
    assert_eq!((put(&["星.png"]).0, put(&["星.png"]).0, stored()), (201, 200, 1));
}

#[test]
fn scenes_and_effects_are_listed_whole_or_in_pages() {
    let server = Server::start();
    for name in ["b", "a", "c"] {
        server.expect(201, &format!("PUT /v1/scenes/{name}"), json!({}));
    }
    for kind in ["scenes", "effects"] {
        let names = |page: &Value| {
            page[kind].as_array().unwrap().iter().map(|it| it["name"].clone()).collect::<Vec<_>>()
        };
        let (mut paged, mut after) = (Vec::new(), json!(""));
        while let Some(name) = after.as_str() {
            let mut page = server.get(&format!("/v1/{kind}?limit=2&after={name}"));
            assert!((1..=2).contains(&names(&page).len()));
            paged.extend(names(&page));
            after = page["next"].take();
        }
        assert_eq!(paged, names(&server.get(&format!("/v1/{kind}"))));
    }
}
