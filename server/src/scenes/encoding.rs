//! Turns messages into the bytes of a websocket, which viewers can then share.

use std::io::Write;

use bytes::Bytes;
use flate2::Compression;
use flate2::write::GzEncoder;
use sparkcast_protocol::ServerMessage;
use tokio_tungstenite::tungstenite::protocol::frame::FrameHeader;
use tokio_tungstenite::tungstenite::protocol::frame::coding::{Data, OpCode};

/// A client gives up after 5 s without a message, in which 32 kbit/s bring one of these.
pub(super) const PIECE_BYTES: usize = 16 << 10;

/// A message as it goes on a websocket, which is the same for every viewer.
pub(crate) fn encode(message: &ServerMessage) -> Bytes {
    encode_text(&to_json(message))
}

pub(super) fn to_json(message: &ServerMessage) -> Vec<u8> {
    serde_json::to_vec(message).expect("a message has no map with non-string keys")
}

pub(super) fn encode_text(text: &[u8]) -> Bytes {
    /// Websocket libraries limit a frame more tightly than a message.
    const FRAGMENT: usize = 1 << 20;
    let (fragments, mut bytes) = (text.chunks(FRAGMENT), Vec::with_capacity(text.len() + 16));
    let last = fragments.len() - 1;
    for (index, fragment) in fragments.enumerate() {
        let opcode = OpCode::Data(if index == 0 { Data::Text } else { Data::Continue });
        append_frame(&mut bytes, opcode, index == last, fragment);
    }
    bytes.into()
}

/// Gzipped, as binary messages of which the last is empty. A browser sees only whole messages, so
/// these are what tell it that a slow link is alive.
pub(super) fn encode_gzip(text: &[u8]) -> Bytes {
    let mut encoder = GzEncoder::new(Vec::new(), Compression::new(3));
    let packed = encoder.write_all(text).and_then(|()| encoder.finish());
    let (packed, mut bytes) = (packed.expect("writing to memory cannot fail"), Vec::new());
    for piece in packed.chunks(PIECE_BYTES).chain([&[][..]]) {
        append_frame(&mut bytes, OpCode::Data(Data::Binary), true, piece);
    }
    bytes.into()
}

fn append_frame(bytes: &mut Vec<u8>, opcode: OpCode, is_final: bool, payload: &[u8]) {
    let header = FrameHeader { is_final, opcode, ..FrameHeader::default() };
    header.format(payload.len() as u64, bytes).expect("writing to memory cannot fail");
    bytes.extend(payload);
}
