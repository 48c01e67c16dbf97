//! An XML file's elements. It ends with its root: shipped files have stray text after that.

use quick_xml::escape::resolve_predefined_entity;
use quick_xml::events::{BytesStart, Event};
use quick_xml::{Reader, XmlVersion};

use super::{MAX_DEPTH, too_deep};
use crate::{Error, Result};

const MAX_ELEMENTS: usize = 100_000;
/// Checking that no two have one name takes the square of this.
const MAX_ATTRIBUTES: usize = 64;

#[derive(Default)]
pub(crate) struct Element {
    pub name: String,
    pub attributes: Vec<(String, String)>,
    pub children: Vec<Element>,
    pub text: String,
}

impl Element {
    pub fn is(&self, name: &str) -> bool {
        self.name.eq_ignore_ascii_case(name)
    }

    pub fn attribute(&self, name: &str) -> Option<&str> {
        self.attributes.iter().find(|it| it.0.eq_ignore_ascii_case(name)).map(|it| it.1.as_str())
    }

    fn open(tag: &BytesStart) -> std::result::Result<Element, String> {
        let mut element =
            Element { name: tag.local_name().as_ref().to_owned(), ..Element::default() };
        for attribute in tag.attributes() {
            let attribute = attribute.map_err(|error| error.to_string())?;
            let value = attribute
                .normalized_value(XmlVersion::Explicit1_0)
                .map_err(|error| error.to_string())?;
            element.attributes.push((attribute.key.0.to_owned(), value.into_owned()));
            if element.attributes.len() > MAX_ATTRIBUTES {
                return Err(format!("an element has over {MAX_ATTRIBUTES} attributes"));
            }
        }
        Ok(element)
    }
}

pub(super) fn read(text: &str) -> Result<Element> {
    let (mut reader, mut open, mut count) = (Reader::from_str(text), Vec::<Element>::new(), 0);
    reader.config_mut().expand_empty_elements = true;
    loop {
        let start = reader.buffer_position() as usize;
        let invalid = |cause: String| {
            let line = text[..text.floor_char_boundary(start)].matches('\n').count() + 1;
            Error(format!("not valid XML at line {line}: {}", crate::fields::quoted(&cause)))
        };
        match (reader.read_event().map_err(|error| invalid(error.to_string()))?, open.last_mut()) {
            (Event::Start(tag), _) => {
                open.push(Element::open(&tag).map_err(invalid)?);
                count += 1;
                if open.len() > MAX_DEPTH {
                    return Err(too_deep());
                } else if count > MAX_ELEMENTS {
                    return Err(Error(format!("it has over {MAX_ELEMENTS} elements")));
                }
            }
            (Event::End(_), _) => match (open.pop(), open.last_mut()) {
                (Some(child), Some(parent)) => parent.children.push(child),
                (root, _) => return Ok(root.unwrap_or_default()),
            },
            (Event::Text(piece), Some(element)) => element.text.push_str(&piece),
            (Event::CData(piece), Some(element)) => element.text.push_str(&piece),
            // No entity that the file itself declares is expanded.
            (Event::GeneralRef(name), Some(element)) => match name.resolve_char_ref() {
                Ok(Some(character)) => element.text.push(character),
                _ => element.text.push_str(
                    resolve_predefined_entity(&name)
                        .ok_or_else(|| invalid(format!("unknown entity &{};", &*name)))?,
                ),
            },
            (Event::Eof, _) => return Err(invalid("it ends too soon".to_owned())),
            _ => {}
        }
    }
}
