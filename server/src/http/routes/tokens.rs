//! `/v1/tokens`.

use axum::http::StatusCode;
use axum::http::header::CACHE_CONTROL;
use axum::response::{IntoResponse, NoContent};
use axum::{Extension, Json};

use crate::access::Role;
use crate::http::api::Api;
use crate::http::request::{Names, Query, State};
use crate::operations::commands::Body;
use crate::operations::tokens::{self, Token, TokenList};
use crate::operations::{Caller, Guard, Result};

pub(super) fn routes(api: &mut Api) {
    api.route("POST /v1/tokens", Guard::Somewhere(Role::Admin), mint)
        .named("mintToken", "Mint a token. An admin of some scenes can mint none that is wider or longer than its own")
        .retriable()
        .takes(tokens::schema())
        .answers::<Token>(201, "The token");
    api.route("GET /v1/tokens", Guard::Somewhere(Role::Admin), list)
        .named("listTokens", "List the working tokens that were minted for over a day")
        .limited()
        .answers::<TokenList>(200, "In order of id, without the tokens themselves");
    api.route("DELETE /v1/tokens/{id}", Guard::Somewhere(Role::Admin), revoke)
        .named("revokeToken", "Revoke a token and those that it minted, and end their streams")
        .answers_in(204, "No token with this id works any more", &[]);
}

async fn list(app: State, caller: Extension<Caller>, query: Query) -> Result<Json<TokenList>> {
    Ok(Json(tokens::list(&app, &caller, &query.page()?)))
}

async fn mint(app: State, caller: Extension<Caller>, body: Body) -> Result<impl IntoResponse> {
    let token = tokens::mint(&app, &caller, body).await?;
    Ok((StatusCode::CREATED, [(CACHE_CONTROL, "no-store")], Json(token)))
}

async fn revoke(app: State, caller: Extension<Caller>, Names([id]): Names<1>) -> Result<NoContent> {
    tokens::revoke(&app, &caller, &id).await.map(|()| NoContent)
}
