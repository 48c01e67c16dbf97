//! Why a viewer cannot go on.

use sparkcast_protocol::Tick;

/// Why a viewer cannot go on.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// No adapter can run compute shaders.
    #[error(
        "no usable GPU ({0}). Install a driver for Vulkan, Metal, DirectX 12 or OpenGL ES 3.1; \
         without a GPU, Debian's and Ubuntu's mesa-vulkan-drivers has a software one. Also check \
         WGPU_BACKEND if it is set. `sparkcast render --cpu` needs no GPU"
    )]
    NoGpu(String),
    /// The device refused something, or is gone.
    #[error("the GPU failed: {0}")]
    Gpu(String),
    /// The scene needs larger buffers than the adapter has.
    #[error("the scene needs {needed} bytes in one buffer, and this GPU allows {limit}")]
    #[non_exhaustive]
    TooLarge {
        /// In bytes.
        needed: u64,
        /// In bytes.
        limit: u64,
    },
    /// The picture is larger than the adapter's textures.
    #[error("this GPU draws pictures of up to {0} pixels a side")]
    PictureTooLarge(u32),
    /// The caller's textures cannot be drawn into.
    #[error("cannot draw into this target: {0}")]
    Target(&'static str),
    /// A texture's file cannot be read.
    #[error("{0}")]
    Picture(String),
    /// A baked mesh cannot be read.
    #[error("{0}")]
    Mesh(String),
    /// The server did not answer, or refused.
    #[error("cannot follow {url}: {cause}")]
    #[doc(hidden)]
    Unreachable {
        /// The scene's page.
        url: String,
        /// The last failure.
        cause: String,
    },
    /// The server no longer holds what a tick is computed from.
    #[error("tick {wanted} is too long ago: the scene's history starts at tick {earliest}")]
    #[doc(hidden)]
    Forgotten {
        /// The tick that was asked for.
        wanted: Tick,
        /// The first that can be computed.
        earliest: Tick,
    },
}
