//! Turns what a call has sent into a command that can be played.
//!
//! Whoever calls a trigger cannot mend what they send, so a value is made to fit, or else left out.

use std::collections::BTreeMap;

use serde_json::{Map, Value, json};
use sparkcast_effect::MAX_TEXT_CHARACTERS;
use sparkcast_json::{FieldError, Node, unknown};
use sparkcast_scene::Command;
use sparkcast_scene::requests::emitters::MAX_LABEL_BYTES;
use sparkcast_scene::requests::verbs;
use unicode_segmentation::UnicodeSegmentation;

use super::body::{Body, items, number, steps, text};
use crate::library::{Param, Rules};
use crate::operations::{App, Problem, Result};

/// By the names of the trigger's parameters.
pub(super) type Values = Map<String, Value>;
/// Likewise what each could be, the best first.
pub(super) type Choices = BTreeMap<String, Vec<Value>>;

/// A trigger's command, with what each of its parameters has to be.
pub(super) struct Template<'a> {
    rules: &'a Rules,
    /// The parameters of the command's effect or show.
    declared: Value,
    /// Whether that is an effect whose own schedule has no end.
    repeats: bool,
    needs: BTreeMap<&'a str, Need>,
}

/// What all the places of one parameter ask of it.
#[derive(Default)]
struct Need {
    is_used: bool,
    is_text: bool,
    is_number: bool,
    min: Option<f64>,
    max: Option<f64>,
}

impl Need {
    fn add(&mut self, default: &Value, min: Option<f64>, max: Option<f64>) {
        self.is_text |= default.is_string();
        self.is_number |= default.is_number() || min.or(max).is_some();
        self.min = self.min.into_iter().chain(min).reduce(f64::max);
        self.max = self.max.into_iter().chain(max).reduce(f64::min);
    }

    /// An effect's or a show's parameter, or a field's schema.
    fn add_place(&mut self, place: &Value) {
        let limit = |keys: [&str; 2]| keys.into_iter().find_map(|key| place[key].as_f64());
        self.add(&place["default"], limit(["min", "minimum"]), limit(["max", "maximum"]));
        self.is_text |= items(&place["type"]).contains(&json!("string"));
        self.is_used = true;
    }
}

impl<'a> Template<'a> {
    pub fn of(app: &App, rules: &'a Rules) -> Result<Template<'a>> {
        let command = &rules.command;
        let effect = command["effect"].as_str().and_then(|name| app.library.effect(name).ok());
        let show = command["show"].as_str().and_then(|name| app.library.show(name).ok());
        let definition = effect.as_ref().map(|it| it.effect.definition());
        let definition = definition.or(show.as_ref().map(|it| &it.definition));
        let declared = definition.map(|it| it["params"].clone()).unwrap_or_default();
        let schedule = effect.as_ref().map(|it| it.effect.compiled().schedule);
        let repeats = schedule.is_some_and(|it| it.cycles.or(it.lifetime).is_none());

        let mut needs = BTreeMap::new();
        for (name, Param { default, min, max, times, format, origins, .. }) in &rules.params {
            let is_text = format.is_some() || !origins.is_empty();
            let mut need = Need { is_text, is_number: times.is_some(), ..Need::default() };
            need.add(default, *min, *max);
            declared.get(name).into_iter().for_each(|it| need.add_place(it));
            needs.insert(name.as_str(), need);
        }
        let own = json!({ "properties": declared });
        let mut template = Template { rules, declared, repeats, needs };
        let fields = &verbs::kind(&Node::at(command, "/command"))?.1["properties"];
        for (key, written) in command.as_object().into_iter().flatten() {
            template.note_places(written, if key == "params" { &own } else { &fields[key] });
        }
        Ok(template)
    }

    fn note_places(&mut self, written: &Value, schema: &Value) {
        if let Some(need) = written["param"].as_str().and_then(|it| self.needs.get_mut(it)) {
            return need.add_place(schema);
        }
        for item in written.as_array().into_iter().flatten() {
            self.note_places(item, &schema["items"]);
        }
        for (key, field) in written.as_object().into_iter().flatten() {
            let own = schema["properties"].get(key);
            self.note_places(field, own.unwrap_or(&schema["additionalProperties"]));
        }
    }

    /// Refuses a trigger that could not be played for a call that brings nothing.
    pub fn check(&self, read: impl Fn(&Value) -> Result<()>) -> Result<()> {
        let refuse = |place: String, why: String| Err(FieldError::new(place, why).into());
        for key in ["effect", "show"] {
            if self.rules.command[key].get("param").is_some() {
                return refuse(
                    format!("/command/{key}"),
                    format!("a call cannot choose the {key}"),
                );
            }
        }
        read(&self.fill(&self.defaults(), &[]))?;
        for (name, need) in &self.needs {
            let why = if !need.is_used {
                let known = self.declared.as_object().into_iter().flat_map(Map::keys);
                let absent = unknown("parameter", name, known.map(String::as_str));
                format!("{absent}. For a field of the command, write {{\"param\": {name:?}}} there")
            } else if need.is_text && need.is_number {
                "it is both a number and a text".to_owned()
            } else if need.min.zip(need.max).is_some_and(|(min, max)| min > max) {
                "its limits leave no number that fits where it stands".to_owned()
            } else {
                continue;
            };
            return refuse(format!("/params/{name}"), why);
        }
        Ok(())
    }

    /// What a call has for each parameter. That of a list of pictures is their addresses.
    pub fn choices(&self, body: &Body, warnings: &mut Vec<String>) -> Choices {
        let choices = |(name, param): (&String, &Param)| {
            let found = param.from.iter().flat_map(|it| body.find(it)).collect::<Vec<_>>();
            let (param, found) = match body.query.iter().rfind(|it| it.0 == *name) {
                // The query gives the parameter itself.
                Some((_, own)) if found.is_empty() && !own.trim().is_empty() => {
                    (&Param { times: None, format: None, ..param.clone() }, vec![json!(own)])
                }
                _ => (param, found),
            };
            let (need, first) = (&self.needs[&**name], found.first()?);
            let choices = need.choices(param, &found);
            if choices.is_none() {
                let wanted = if need.is_number { "a number" } else { "a text" };
                warnings.push(format!(
                    "{name:?} has its default: {}",
                    Node::root(first).expected(wanted)
                ));
            }
            choices.map(|it| (name.clone(), it))
        };
        self.rules.params.iter().filter_map(choices).collect()
    }

    /// The command with the best choices that `read` takes, and those. Each one left out is a warning.
    pub fn fit(
        &self,
        given: (&Choices, &[(String, String)]),
        read: impl Fn(&Value) -> Result<Command>,
        warnings: &mut Vec<String>,
    ) -> Result<(Command, Values)> {
        let fitted = self.choose(given, read, warnings)?;
        // Such as letters that no font has.
        if let Command::Create(_, spec) = &fitted.0 {
            warnings.extend_from_slice(spec.compiled.warnings());
        }
        Ok(fitted)
    }

    fn choose(
        &self,
        (choices, query): (&Choices, &[(String, String)]),
        read: impl Fn(&Value) -> Result<Command>,
        warnings: &mut Vec<String>,
    ) -> Result<(Command, Values)> {
        let read = |values: Values| Ok((read(&self.fill(&values, query))?, values));
        let best =
            choices.iter().filter_map(|(name, all)| Some((name.clone(), all.first()?.clone())));
        let mut fitted = match read(self.defaults().into_iter().chain(best).collect()) {
            Ok(fitted) => return Ok(fitted),
            Err(problem) if choices.is_empty() => return Err(problem),
            Err(_) => read(self.defaults())?,
        };
        for (name, all) in choices {
            let mut problem: Option<Problem> = None;
            let mut attempt = |value: &Value| {
                let mut values = fitted.1.clone();
                values.insert(name.clone(), value.clone());
                read(values).map_err(|it| problem = Some(it)).ok()
            };
            match all.iter().find_map(&mut attempt) {
                Some(better) => fitted = better,
                None => warnings
                    .extend(problem.map(|it| format!("{name:?} has its default: {}", it.detail))),
            }
        }
        Ok(fitted)
    }

    fn defaults(&self) -> Values {
        let own = self.rules.params.iter().filter(|it| !it.1.default.is_null());
        own.map(|(name, it)| (name.clone(), it.default.clone())).collect()
    }

    fn fill(&self, values: &Values, query: &[(String, String)]) -> Value {
        let Rules { command, params, queue, .. } = self.rules;
        let mut command = self.with_values(command, values);
        let mut give = |name: &str, value| {
            if let own @ (Value::Null | Value::Object(_)) = &mut command["params"] {
                own[name] = value;
            }
        };
        for (name, value) in values.iter().filter(|it| self.declared.get(it.0).is_some()) {
            give(name, value.clone());
        }
        // A service may send more in its query than a trigger that picks its own fields wants.
        let picked = Vec::from_iter(self.rules.pointers().map(|it| steps(it).remove(0)));
        let is_wanted = |key: &String| {
            let is_own = params.contains_key(key) || picked.contains(key);
            !is_own && (picked.is_empty() || self.declared.get(key).is_some())
        };
        for (name, text) in query.iter().filter(|it| is_wanted(&it.0)) {
            let is_text = self.declared[name]["default"].is_string();
            let number =
                text.parse().ok().and_then(serde_json::Number::from_f64).filter(|_| !is_text);
            give(name, number.map_or_else(|| json!(text), Value::Number));
        }
        // An effect that sleeps and wakes for ever would never make way for the next alert.
        if *queue && self.repeats && command["schedule"].is_null() {
            command["schedule"] = json!({ "cycles": 1 });
        }
        command
    }

    /// A parameter with no value leaves `null`, which is a field's default.
    fn with_values(&self, written: &Value, values: &Values) -> Value {
        match (written, written["param"].as_str().filter(|it| self.needs.contains_key(it))) {
            (_, Some(name)) => values.get(name).cloned().unwrap_or_default(),
            (Value::Array(all), _) => all.iter().map(|it| self.with_values(it, values)).collect(),
            (Value::Object(all), _) => {
                all.iter().map(|(key, it)| (key.clone(), self.with_values(it, values))).collect()
            }
            (plain, _) => plain.clone(),
        }
    }
}

impl Need {
    /// Nothing, if the call has nothing of use.
    fn choices(&self, param: &Param, found: &[Value]) -> Option<Vec<Value>> {
        let format = |text: &str| param.format.as_deref().unwrap_or("{}").replace("{}", text);
        let first = found.first()?;
        let mut all = if !param.origins.is_empty() {
            let texts = Vec::from_iter(found.iter().flat_map(items).filter_map(text));
            texts.iter().flat_map(|it| it.split_whitespace()).map(|it| json!(format(it))).collect()
        } else if self.is_text {
            let text = text(items(first).first()?)?;
            let around = format("");
            let characters = MAX_TEXT_CHARACTERS.saturating_sub(around.chars().count());
            let label = MAX_LABEL_BYTES.saturating_sub(around.len());
            // A label has less room, and a long text may have more ink than an effect can hold.
            let shorter = [4, 3, 2, 1].map(|quarters| (characters * quarters / 4, label));
            let cuts = [(characters, usize::MAX)].into_iter().chain(shorter);
            cuts.map(|(characters, bytes)| json!(format(cut(&text, characters, bytes)))).collect()
        } else if self.is_number && !first.is_array() {
            let number = (number(first)? * param.times.unwrap_or(1.0)).clamp(f64::MIN, f64::MAX);
            let number = number.max(self.min.unwrap_or(number)).min(self.max.unwrap_or(f64::MAX));
            // Only where it stands says whether it has to be whole. A product is not exact.
            [(number * 1e6).round() / 1e6, number.round()].map(json_number).into()
        } else if items(first).iter().all(|it| text(it).is_some()) && items(first).len() <= 4 {
            let numbers: Option<Vec<_>> = items(first).iter().map(number).collect();
            let numbers =
                numbers.map(|it| if first.is_array() { json!(it) } else { json_number(it[0]) });
            numbers.into_iter().chain([first.clone()]).collect()
        } else {
            Vec::new()
        };
        all.dedup();
        Some(all).filter(|it| !it.is_empty())
    }
}

/// A whole number is written without a point.
fn json_number(number: f64) -> Value {
    if number.fract() == 0.0 && number.abs() < 1e15 { json!(number as i64) } else { json!(number) }
}

/// Its start, without half of an emoji or of an accented letter.
fn cut(text: &str, most_characters: usize, most_bytes: usize) -> &str {
    let (mut characters, mut bytes) = (0, 0);
    for grapheme in text.graphemes(true) {
        characters += grapheme.chars().count();
        if characters > most_characters || bytes + grapheme.len() > most_bytes {
            break;
        }
        bytes += grapheme.len();
    }
    &text[..bytes]
}
