//! Dictionaries as properties and arguments. The `godot` crate's own refuse one that a script has typed in another way.

use std::marker::PhantomData;
use std::ops::Deref;

use godot::classes::Material;
use godot::meta::error::ConvertError;
use godot::meta::shape::GodotShape;
use godot::meta::{Element, GodotImmutable};
use godot::prelude::*;
use godot::register::property::SimpleVar;

/// Takes a dictionary of any types, but is declared to Godot with keys `K` and values `V`.
#[derive(Debug)]
pub struct Lenient<K, V>(AnyDictionary, PhantomData<(K, V)>);

pub type Fields = Lenient<Variant, Variant>;
pub type Materials = Lenient<GString, Option<Gd<Material>>>;

impl<K, V> From<AnyDictionary> for Lenient<K, V> {
    fn from(given: AnyDictionary) -> Self {
        Lenient(given, PhantomData)
    }
}

impl<K: Element, V: Element> Default for Lenient<K, V> {
    fn default() -> Self {
        Dictionary::<K, V>::new().upcast_any_dictionary().into()
    }
}

impl<K, V> Clone for Lenient<K, V> {
    fn clone(&self) -> Self {
        self.0.clone().into()
    }
}

impl<K, V> Deref for Lenient<K, V> {
    type Target = AnyDictionary;

    fn deref(&self) -> &AnyDictionary {
        &self.0
    }
}

impl<K: Element, V: Element> GodotConvert for Lenient<K, V> {
    type Via = AnyDictionary;

    fn godot_shape() -> GodotShape {
        Dictionary::<K, V>::godot_shape()
    }
}

impl<K: Element, V: Element> ToGodot for Lenient<K, V> {
    type Pass = godot::meta::conv::ByValue;

    fn to_godot(&self) -> AnyDictionary {
        self.0.clone()
    }
}

impl<K: Element, V: Element> FromGodot for Lenient<K, V> {
    fn try_from_godot(via: AnyDictionary) -> Result<Self, ConvertError> {
        Ok(via.into())
    }
}

impl<K: Element, V: Element> SimpleVar for Lenient<K, V> {}

impl<K: Element, V: Element> Export for Lenient<K, V> {}

#[expect(unsafe_code, reason = "a default argument is made read-only, as an array's is")]
unsafe impl GodotImmutable for Fields {
    fn into_runtime_immutable(self) -> Fields {
        self.0.into_read_only().into()
    }
}
