//! One screen of a video wall.

use std::str::FromStr;

use crate::{InputError, Size};

const MAX_SCREENS: u32 = 64;
const WIDEST_BEZEL: u32 = 8192;

/// Which screen of a wall of equal screens.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Tile {
    /// Across and down.
    screens: [u32; 2],
    /// From the top left.
    place: [u32; 2],
    bezel: [u32; 2],
}

/// Part of a picture, from its top left.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Rect {
    pub corner: [u32; 2],
    pub size: Size,
}

impl Tile {
    /// A wall of one screen.
    pub const WHOLE: Tile = Tile { screens: [1, 1], place: [0, 0], bezel: [0, 0] };

    /// Leaves out what the frames between two screens hide: so many pixels across, and down.
    pub fn with_bezel(self, pixels: [u32; 2]) -> Tile {
        Tile { bezel: pixels.map(|side| side.min(WIDEST_BEZEL)), ..self }
    }

    /// The size of the whole picture, for which a camera is to be made.
    pub fn wall(self, screen: Size) -> Size {
        let [width, height] = Tile { place: self.screens, ..self }.part(screen).corner;
        Size { width: width - self.bezel[0], height: height - self.bezel[1] }
    }

    /// Where its screen begins in the whole picture.
    #[doc(hidden)]
    pub fn corner(self, screen: Size) -> [u32; 2] {
        self.part(screen).corner
    }

    pub(crate) fn part(self, screen: Size) -> Rect {
        let sides = [screen.width, screen.height];
        Rect {
            corner: [0, 1].map(|axis| self.place[axis] * (sides[axis] + self.bezel[axis])),
            size: screen,
        }
    }
}

/// Reads `3x2:1,0`: of three columns and two rows, the middle screen of the top row.
impl FromStr for Tile {
    type Err = InputError;
    fn from_str(text: &str) -> Result<Tile, InputError> {
        let pair = |text: &str, between| {
            let (across, down) = text.split_once(between)?;
            Some([across.parse::<u32>().ok()?, down.parse().ok()?])
        };
        let read = text
            .split_once(':')
            .and_then(|(screens, place)| pair(screens, 'x').zip(pair(place, ',')));
        let tile = match read {
            None => Err("expected COLUMNSxROWS:COLUMN,ROW, such as 3x2:1,0".to_owned()),
            Some((screens, _)) if screens.iter().any(|it| !(1..=MAX_SCREENS).contains(it)) => {
                Err(format!("a wall has 1 to {MAX_SCREENS} columns and rows"))
            }
            Some(([columns, rows], [column, row])) if column >= columns || row >= rows => {
                Err(format!(
                    "screens count from 0,0 at the top left, so this wall's last is {},{}",
                    columns - 1,
                    rows - 1
                ))
            }
            Some((screens, place)) => Ok(Tile { screens, place, bezel: [0, 0] }),
        };
        Ok(tile?)
    }
}

impl Rect {
    pub fn all_of(size: Size) -> Rect {
        Rect { corner: [0, 0], size }
    }

    /// Its corner and its size, as shares of a whole.
    pub fn within(self, whole: Size) -> [f64; 4] {
        let (Rect { corner: [x, y], size }, Size { width, height }) = (self, whole);
        [(x, width), (y, height), (size.width, width), (size.height, height)]
            .map(|(part, whole)| f64::from(part) / f64::from(whole))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn bezels_lie_only_between_screens() {
        let (tile, screen) = ("3x2:2,1".parse::<Tile>().unwrap(), Size { width: 100, height: 50 });
        let tile = tile.with_bezel([10, 4]);
        assert_eq!(tile.wall(screen), Size { width: 320, height: 104 });
        assert_eq!(tile.part(screen).corner, [220, 54]);
        assert!("3x2:3,0".parse::<Tile>().unwrap_err().to_string().contains("2,1"));
        for wrong in ["", "3x2", "0x1:0,0", "65x1:0,0", "2x2:-1,0", "2x2:0"] {
            assert!(wrong.parse::<Tile>().is_err(), "{wrong}");
        }
    }
}
