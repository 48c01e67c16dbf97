//! A body that is one file, or a form with a file and its pictures.

use std::convert::Infallible;

use axum::extract::Request;
use axum::http::header::CONTENT_TYPE;
use futures_util::stream;
use multer::Multipart;

use super::App;
use super::guard::Pass;
use super::problem::{Kind, Problem, Result};
use super::request::{self, malformed};
use crate::limits::Limit;

/// A form may be as large as its file and this many textures.
const FULL_PICTURES: u64 = 4;

#[derive(Default)]
pub(super) struct Files {
    pub file: Vec<u8>,
    /// Each after its file's name.
    pub pictures: Vec<(String, Vec<u8>)>,
}

impl Files {
    pub async fn of(request: Request, app: &App, pass: &Pass) -> Result<Files> {
        let ((parts, body), limits) = (request.into_parts(), &app.services.limits);
        let media_type = parts.headers.get(CONTENT_TYPE).and_then(|it| it.to_str().ok());
        let Some(boundary) = media_type.and_then(|it| multer::parse_boundary(it).ok()) else {
            let file = request::bytes(body, limits.body_bytes, app, Some(pass)).await?;
            return Ok(Files { file, ..Files::default() });
        };
        let most = limits.body_bytes.value + FULL_PICTURES * limits.texture_bytes.value;
        let form =
            request::bytes(body, Limit { value: most, ..limits.texture_bytes }, app, Some(pass))
                .await?;
        let mut form = Multipart::new(stream::iter([Ok::<_, Infallible>(form)]), boundary);
        let unreadable = |error| malformed(format!("the form cannot be read: {error}"));
        let (mut file, mut pictures) = (None, Vec::new());
        while let Some(part) = form.next_field().await.map_err(unreadable)? {
            let [role, name] =
                [part.name(), part.file_name()].map(|it| it.unwrap_or_default().to_owned());
            let bytes = Vec::from(part.bytes().await.map_err(unreadable)?);
            let limit = if role == "file" { limits.body_bytes } else { limits.texture_bytes };
            let too_large = |limit| {
                Problem::limited(Kind::TooLarge, format_args!("{name:?} is too large"), limit)
            };
            limit.allows(bytes.len() as u64).map_err(too_large)?;
            match &*role {
                "file" if file.is_none() => file = Some(bytes),
                "picture" => pictures.push((name, bytes)),
                _ => {
                    return Err(malformed(
                        "a form has one part named \"file\", and others named \"picture\"",
                    ));
                }
            }
        }
        Ok(Files {
            file: file.ok_or_else(|| malformed("the form has no part named \"file\""))?,
            pictures,
        })
    }
}
