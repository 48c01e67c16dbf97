//! `sparkcast ls`.

use anyhow::Result;
use serde_json::{Value, json};

use super::{Client, Remote, label, label_query, name};
use crate::output::Output;

#[derive(clap::Args)]
pub struct List {
    /// List this scene's emitters [default: list the scenes]
    #[arg(value_parser = name, group = "what")]
    scene: Option<String>,
    /// Only emitters with this label
    #[arg(long, requires = "scene", value_name = "KEY:VALUE", value_parser = label)]
    label: Vec<(String, String)>,
    /// List the effects
    #[arg(long, group = "what")]
    effects: bool,
    /// List the textures
    #[arg(long, group = "what")]
    textures: bool,
    /// List the stored meshes
    #[arg(long, group = "what")]
    meshes: bool,
    /// List the stored fonts
    #[arg(long, group = "what")]
    fonts: bool,
    /// List the working tokens that were minted for over a day
    #[arg(long, group = "what")]
    tokens: bool,
    #[command(flatten)]
    remote: Remote,
    #[command(flatten)]
    output: Output,
}

impl List {
    pub fn run(self) -> Result<()> {
        let client = self.remote.client();
        let kind = match self {
            List { scene: Some(ref scene), .. } => {
                return print(self.emitters(&client, scene)?, "emitters", &self.output);
            }
            List { effects: true, .. } => "effects",
            List { textures: true, .. } => "textures",
            List { meshes: true, .. } => "meshes",
            List { fonts: true, .. } => "fonts",
            List { tokens: true, .. } => "tokens",
            _ => "scenes",
        };
        print_list(&client, kind, &self.output)
    }

    fn emitters(&self, client: &Client, scene: &str) -> Result<Vec<Value>> {
        let (mut all, mut after) = (Vec::new(), Some(String::new()));
        while let Some(id) = after {
            let query =
                label_query(&self.label).extend_pairs([("limit", "1000"), ("after", &id)]).finish();
            let mut page = client.get(&format!("/v1/scenes/{scene}/emitters?{query}"))?;
            all.extend(serde_json::from_value::<Vec<Value>>(page["emitters"].take())?);
            after = page["next"].as_str().map(str::to_owned);
        }
        Ok(all)
    }
}

pub(super) fn print_list(client: &Client, kind: &str, output: &Output) -> Result<()> {
    print(serde_json::from_value(client.get(&format!("/v1/{kind}"))?[kind].take())?, kind, output)
}

fn print(rows: Vec<Value>, kind: &str, output: &Output) -> Result<()> {
    let columns: &[_] = match kind {
        "emitters" => &["id", "effect", "state", "position", "labels"],
        "effects" => &["name", "built_in", "peak_particles"],
        "textures" => &["name", "media_type", "width", "height"],
        "meshes" => &["name", "media_type", "triangles"],
        "fonts" => &["name", "media_type"],
        "tokens" => &["id", "role", "scenes", "subject", "minted", "expires"],
        _ => &["name", "emitters", "viewers", "reserved_particles", "public"],
    };
    output.print(table(columns, &rows), &json!({ kind: rows }))
}

fn table(columns: &[&str], rows: &[Value]) -> String {
    let cell = |value: &Value| match value {
        Value::Null => "-".to_owned(),
        Value::String(text) => text.clone(),
        other => other.to_string(),
    };
    // Labels are users' text, and must not drive the terminal.
    let plain = |value| cell(value).replace(char::is_control, "\u{fffd}");
    let head = columns.iter().map(|column| column.to_uppercase()).collect();
    let body = rows.iter().map(|row| columns.iter().map(|&column| plain(&row[column])).collect());
    let lines: Vec<Vec<String>> = [head].into_iter().chain(body).collect();
    let width =
        |column: usize| lines.iter().map(|line| line[column].chars().count()).max().unwrap_or(0);
    let widths: Vec<_> = (0..columns.len()).map(width).collect();
    let aligned = |line: &Vec<String>| {
        let cells = line.iter().zip(&widths).map(|(cell, &width)| format!("{cell:width$}  "));
        cells.collect::<String>().trim_end().to_owned()
    };
    lines.iter().map(aligned).collect::<Vec<_>>().join("\n")
}
