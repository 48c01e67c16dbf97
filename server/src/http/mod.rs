//! Routes and sockets. A handler reads its request, calls an operation, and writes the answer.

mod answers;
mod api;
mod docs_page;
mod event_schema;
mod front;
mod net;
mod openapi;
mod origins;
mod request;
mod routes;
mod senders;
mod socket;

use std::sync::Arc;

use axum::extract::Request;
use axum::http::Method;
use axum::middleware::from_fn_with_state;
use axum::{Extension, Router};
use sparkcast_scene::requests::answers::Kind;

use self::api::{Api, Route};
pub(crate) use self::net::{Acceptor, Admission, Certificates};
pub(crate) use self::origins::Origins;
use self::routes::Manual;
use crate::operations::{App, Problem};

pub(crate) fn router(app: &Arc<App>, origins: Origins) -> Router {
    let mut api = Api::new();
    routes::documented(&mut api);
    let document = openapi::document(&mut api);
    let manual =
        Manual { page: docs_page::render(&document).into(), document: document.to_string().into() };
    routes::undocumented(&mut api);
    let add = |router: Router<_>, route: Route| {
        let guard = from_fn_with_state((app.clone(), route.guard), front::admit);
        router.route(route.path, route.handler.route_layer(guard))
    };
    let routes = api.routes.into_iter().fold(Router::new(), add);
    let mut router = routes
        .fallback(async |request: Request| {
            let absent = Problem::not_found(format!("there is no route {}", request.uri().path()));
            answers::for_anyone(&request, absent)
        })
        .method_not_allowed_fallback(async |method: Method| {
            Problem::new(Kind::MethodNotAllowed, format!("this route does not take {method}"))
        })
        .layer(Extension(manual));
    if let Some(cors) = origins.cors() {
        router = router.layer(cors);
    }
    let front = from_fn_with_state((app.clone(), Arc::new(origins)), front::receive);
    router.layer(front).with_state(app.clone())
}
