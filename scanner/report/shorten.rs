//! Long names, in the room that a table or a picture has for them.

use std::borrow::Cow;

/// `name` in at most `width` characters. A longer one loses its middle, since templates often differ only at their end.
///
/// ```
/// assert_eq!(sqtt::shortened("gemm<float, 128, 64>", 12), "gemm<f…, 64>");
/// assert_eq!(sqtt::shortened("gemm", 12), "gemm");
/// ```
pub fn shortened(name: &str, width: usize) -> Cow<'_, str> {
    if name.chars().nth(width).is_none() {
        return name.into();
    }
    let head: String = name.chars().take(width / 2).collect();
    let tail_start = name.char_indices().rev().take(width.saturating_sub(1) / 2).last();
    let tail = tail_start.map_or("", |(start, _)| &name[start..]);
    format!("{head}…{tail}").into()
}
