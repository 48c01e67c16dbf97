//! A TrueType or OpenType font.

use std::fmt;
use std::sync::{Arc, LazyLock};

use skrifa::{FontRef, MetadataProvider};

type File = Arc<dyn AsRef<[u8]> + Send + Sync>;

/// A font's whole file.
#[derive(Clone)]
pub struct Font {
    file: File,
    pub(super) shaping: harfrust::Font,
}

impl Font {
    pub(crate) fn read(file: &[u8]) -> Result<Font, String> {
        if file.starts_with(b"wOF") {
            return Err("a WOFF font, which is not supported; convert it to TTF or OTF".to_owned());
        }
        let damaged =
            |cause: &dyn fmt::Display| format!("not a whole TrueType or OpenType font: {cause}");
        let tables = FontRef::from_index(file, 0).map_err(|error| damaged(&error))?;
        let records = tables.table_directory().table_records();
        let is_cut =
            |offset: u32, length: u32| u64::from(offset) + u64::from(length) > file.len() as u64;
        if let Some(record) = records.iter().find(|it| is_cut(it.offset(), it.length())) {
            return Err(damaged(&format!("its table \"{}\" is cut off", record.tag())));
        } else if !tables.charmap().has_map() {
            return Err(damaged(&"it maps no characters to glyphs"));
        } else if tables.outline_glyphs().format().is_none() {
            return Err("a font without outlines; bitmap fonts are not supported".to_owned());
        }
        let font = Font::of(Arc::new(file.to_vec()));
        let font = font.filter(|it| (16..=16_384).contains(&it.shaping.units_per_em()));
        font.ok_or_else(|| damaged(&"its header is wrong"))
    }

    fn of(file: File) -> Option<Font> {
        Some(Font { shaping: harfrust::Font::new(file.clone(), 0)?, file })
    }

    /// The second has more scripts and symbols.
    pub(super) fn defaults() -> &'static [Font] {
        static ALL: LazyLock<[Font; 2]> = LazyLock::new(|| {
            let files = [epaint_default_fonts::UBUNTU_LIGHT, epaint_default_fonts::HACK_REGULAR];
            files.map(|file| Font::of(Arc::new(file)).expect("the default fonts are whole"))
        });
        &*ALL
    }

    fn file(&self) -> &[u8] {
        (*self.file).as_ref()
    }

    pub(super) fn tables(&self) -> FontRef<'_> {
        FontRef::from_index(self.file(), 0).expect("it has been read before")
    }
}

impl PartialEq for Font {
    fn eq(&self, other: &Font) -> bool {
        self.file() == other.file()
    }
}

impl fmt::Debug for Font {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(formatter, "Font({} bytes)", self.file().len())
    }
}
