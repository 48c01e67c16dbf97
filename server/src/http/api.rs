//! The table of routes. The router, its guards and the OpenAPI document are all made from it, so
//! no route can be unguarded or undocumented.

use std::sync::Arc;

use axum::handler::Handler;
use axum::http::Method;
use axum::routing::{MethodFilter, MethodRouter, on};
use schemars::generate::SchemaSettings;
use schemars::{JsonSchema, Schema, SchemaGenerator};
use serde_json::{Value, json};

use crate::operations::{App, Guard};

pub(super) const JSON: &str = "application/json";

pub(super) struct Api {
    pub routes: Vec<Route>,
    /// What the routes that are added next belong to.
    pub section: &'static str,
    pub schemas: SchemaGenerator,
}

pub(super) struct Route {
    pub method: Method,
    pub path: &'static str,
    pub handler: MethodRouter<Arc<App>>,
    pub guard: Guard,
    pub section: &'static str,
    pub id: &'static str,
    pub summary: &'static str,
    /// OpenAPI's parameter objects, other than those of the path.
    pub parameters: Vec<Value>,
    /// Each media type that it takes, with its schema.
    pub body: Vec<(&'static str, Value)>,
    pub answers: Vec<Answer>,
}

pub(super) struct Answer {
    pub status: u16,
    pub meaning: &'static str,
    pub content: Vec<(&'static str, Content)>,
}

/// Makes a schema, and notes the named ones that it refers to.
pub(super) type Content = fn(&mut SchemaGenerator) -> Schema;

impl Api {
    pub fn new() -> Api {
        let settings = SchemaSettings::draft2020_12().for_serialize();
        let settings = settings.with(|it| it.definitions_path = "/components/schemas".into());
        Api { routes: Vec::new(), section: "", schemas: settings.into_generator() }
    }

    /// Adds a route, given as "METHOD /path".
    pub fn route<T: 'static>(
        &mut self,
        request: &'static str,
        guard: Guard,
        handler: impl Handler<T, Arc<App>>,
    ) -> &mut Route {
        let (method, path) = request.split_once(' ').expect("a route has a method and a path");
        let method: Method = method.parse().expect("a route has a standard method");
        let filter = MethodFilter::try_from(method.clone()).expect("a route has a standard method");
        self.routes.push_mut(Route {
            method,
            path,
            handler: on(filter, handler),
            guard,
            section: self.section,
            id: "",
            summary: "",
            parameters: Vec::new(),
            body: Vec::new(),
            answers: Vec::new(),
        })
    }
}

impl Route {
    /// Gives its name in generated clients, and what it does.
    pub fn named(&mut self, id: &'static str, summary: &'static str) -> &mut Route {
        (self.id, self.summary) = (id, summary);
        self
    }

    pub fn query(&mut self, name: &str, description: &str, schema: Value) -> &mut Route {
        self.parameters.push(
            json!({ "in": "query", "name": name, "description": description, "schema": schema }),
        );
        self
    }

    pub fn header(&mut self, name: &str, description: &str, schema: Value) -> &mut Route {
        self.parameters.push(
            json!({ "in": "header", "name": name, "description": description, "schema": schema }),
        );
        self
    }

    /// Gives its JSON body, whose schema has `examples`.
    pub fn takes(&mut self, schema: Value) -> &mut Route {
        self.body.push((JSON, schema));
        self
    }

    pub fn answers<T: JsonSchema>(&mut self, status: u16, meaning: &'static str) -> &mut Route {
        self.answers_as::<T>(status, meaning, JSON)
    }

    pub fn answers_as<T: JsonSchema>(
        &mut self,
        status: u16,
        meaning: &'static str,
        media: &'static str,
    ) -> &mut Route {
        let content = vec![(media, SchemaGenerator::subschema_for::<T> as Content)];
        self.answers.push(Answer { status, meaning, content });
        self
    }

    /// Gives an answer that is not JSON, or with no media types has no body.
    pub fn answers_in(
        &mut self,
        status: u16,
        meaning: &'static str,
        media: &[&'static str],
    ) -> &mut Route {
        let anything: Content = |_| Schema::default();
        let content = media.iter().map(|&media| (media, anything)).collect();
        self.answers.push(Answer { status, meaning, content });
        self
    }
}
