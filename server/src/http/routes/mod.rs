//! The handlers, a file for each part of the API.

mod assets;
mod effects;
mod emitters;
mod events;
mod hooks;
mod pages;
mod props;
mod queries;
mod scenes;
mod shows;
mod status;
mod tokens;
mod triggers;

pub(crate) use self::hooks::HOOK;
pub(crate) use self::pages::{MESHES, MODULES, PARTS};
pub(crate) use self::status::Manual;
use super::api::Api;
use super::socket;

pub(super) fn documented(api: &mut Api) {
    let sections = [
        ("Emitters", emitters::routes as fn(&mut Api)),
        ("Scenes", scenes::routes),
        ("Solids", props::solids),
        ("Forces", props::forces),
        ("Following", queries::routes),
        ("Following", events::routes),
        ("Following", socket::routes),
        ("Shows", shows::routes),
        ("Triggers", triggers::routes),
        ("Triggers", hooks::routes),
        ("Effects", effects::routes),
        ("Textures", assets::textures),
        ("Meshes", assets::meshes),
        ("Fonts", assets::fonts),
        ("Tokens", tokens::routes),
        ("Pages", pages::routes),
        ("Operation", status::routes),
    ];
    for (section, routes) in sections {
        api.section = section;
        routes(api);
    }
}

/// What only the server's own pages use is no part of the API.
pub(super) fn undocumented(api: &mut Api) {
    pages::parts(api);
}
