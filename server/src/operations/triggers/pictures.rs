//! Makes one texture of the pictures that a call lists. Whatever fails is left out, with a warning.

use std::collections::BTreeMap;
use std::time::{Duration, Instant};

use futures_util::future::join_all;
use serde_json::Value;
use sparkcast_effect::{Asset, Assets};
use sparkcast_protocol::AssetKind;
use tokio::sync::Semaphore;
use tokio::task::spawn_blocking;
use tokio::time::timeout_at;
use url::Url;

use super::atlas::{self, Picture};
use super::fetch;
use super::values::Choices;
use crate::base::digest;
use crate::library::{FETCHED, Rules};
use crate::operations::App;
use crate::storage::StoredFile;

/// In one list.
const MAX_PICTURES: usize = 16;
/// For fetching all of a call's pictures. Twitch waits a few seconds for its answer.
const PATIENCE: Duration = Duration::from_secs(2);

/// Bounds the threads and the memory that fetching and decoding take.
static AT_ONCE: Semaphore = Semaphore::const_new(2 * MAX_PICTURES);

/// By the names of the trigger's parameters.
pub(super) type Addresses = BTreeMap<String, Vec<Url>>;

/// Takes the lists of pictures out of a call's choices, each with the addresses that may be fetched.
pub(super) fn take_addresses(
    rules: &Rules,
    choices: &mut Choices,
    warnings: &mut Vec<String>,
) -> Addresses {
    let mut all = Addresses::new();
    for (name, param) in rules.params.iter().filter(|it| !it.1.origins.is_empty()) {
        let (mut urls, mut strangers) = (Vec::new(), 0);
        for address in choices.remove(name).iter().flatten().filter_map(Value::as_str) {
            match Url::parse(address).ok().filter(|it| fetch::is_listed(it, &param.origins)) {
                Some(url) if urls.len() < MAX_PICTURES && !urls.contains(&url) => urls.push(url),
                Some(_) => {}
                None => strangers += 1,
            }
        }
        if strangers > 0 {
            warnings
                .push(format!("{name:?}: {strangers} of its addresses are not at a listed origin"));
        }
        all.extend((!urls.is_empty()).then(|| (name.clone(), urls)));
    }
    all
}

/// As an admin is shown them.
pub(super) fn listed(addresses: &Addresses) -> impl Iterator<Item = (String, Value)> {
    addresses.iter().map(|(name, urls)| (name.clone(), urls.iter().map(Url::as_str).collect()))
}

/// Stores an atlas for each list, and puts its name among the choices.
pub(super) async fn fetch_all(
    app: &App,
    rules: &Rules,
    addresses: &Addresses,
    choices: &mut Choices,
    warnings: &mut Vec<String>,
) -> Assets {
    let (deadline, mut assets) = (Instant::now() + PATIENCE, Assets::default());
    let lists = addresses.iter().map(|(name, urls)| {
        join_all(
            urls.iter()
                .map(|url| fetch_one(url.clone(), rules.params[name].origins.clone(), deadline)),
        )
    });
    for ((name, urls), results) in addresses.iter().zip(join_all(lists).await) {
        let mut pictures = Vec::new();
        for (url, result) in urls.iter().zip(results) {
            match result {
                Ok(picture) => pictures.push(picture),
                Err(cause) => warnings.push(format!("{name:?}: {url} is left out: {cause}")),
            }
        }
        if !pictures.is_empty() {
            match store(app, pictures, &mut assets).await {
                Ok(texture) => _ = choices.insert(name.clone(), vec![texture.into()]),
                Err(cause) => warnings.push(format!("{name:?} has its default: {cause}")),
            }
        }
    }
    assets
}

async fn fetch_one(url: Url, origins: Vec<String>, deadline: Instant) -> Result<Picture, String> {
    let turn = timeout_at(deadline.into(), AT_ONCE.acquire()).await.map_err(|_| fetch::TOO_SLOW)?;
    let job = move || {
        let _turn = turn;
        Picture::decode(&fetch::get(url, &origins, deadline)?)
    };
    spawn_blocking(job).await.map_err(|_| "it cannot be decoded")?
}

/// Gives the texture's name, which only `assets` know.
async fn store(app: &App, pictures: Vec<Picture>, assets: &mut Assets) -> Result<String, String> {
    let turn = AT_ONCE.acquire().await;
    let packed = spawn_blocking(move || (atlas::pack(&pictures), turn).0).await;
    let (image, bytes) = packed.map_err(|it| it.to_string())??;
    let (hash, width, height) = (image.hash.0.clone(), image.width, image.height);
    // The same cells may be played in more than one way.
    let name = format!("{FETCHED}{}", digest(format!("{hash} {:?}", image.flipbook)));
    let (count, is_kept) = app.library.retirements(&hash);
    if !is_kept {
        let room = app.services.limits.fetched_atlases.allows(count as u64 + 1);
        room.map_err(|limit| format!("too many pictures are kept: {limit}"))?;
        let (key, media_type) = (name.clone(), "image/png".to_owned());
        let file = StoredFile { key, hash, media_type, width, height, triangles: 0 };
        let storing = async { app.library.edit().await?.put_retired(file, bytes).await };
        storing.await.map_err(|cause| format!("the pictures cannot be stored: {cause}"))?;
    }
    assets.insert(AssetKind::Texture, &name, Asset::Texture(image));
    Ok(name)
}
