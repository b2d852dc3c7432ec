//! A source file, written a few items at a time.

use proc_macro2::TokenStream;

/// Each piece is parsed, formatted and freed before the next is built: a whole module's syntax tree outgrows the cache.
pub(crate) struct Code {
    text: String,
    indent: &'static str,
    /// Whether the last line ended an item.
    after_item: bool,
}

impl Code {
    pub fn new(comment: &str) -> Self {
        Self { text: format!("// {comment}\n"), indent: "", after_item: true }
    }

    pub fn items(&mut self, items: TokenStream) {
        let file = syn::parse2(items).expect("the emitter writes valid Rust");
        self.lines(&prettyplease::unparse(&file));
    }

    /// Writes a public module at the top level.
    pub fn module(&mut self, doc: &str, name: &str, pieces: impl IntoIterator<Item = TokenStream>) {
        self.lines(&format!("/// {doc}\npub mod {name} {{"));
        self.indent = "    ";
        pieces.into_iter().for_each(|items| self.items(items));
        self.indent = "";
        self.lines("}");
    }

    /// Writes formatted code, with the empty lines between items that a token stream cannot hold.
    pub fn lines(&mut self, code: &str) {
        for line in code.lines() {
            let is_doc = line.trim_start().starts_with("///");
            if self.after_item && (is_doc || line.starts_with("impl ") || line.starts_with("use ")) {
                self.text.push('\n');
            }
            self.after_item = line.ends_with([';', '}']) && !is_doc;
            self.text.extend([self.indent, line, "\n"]);
        }
    }

    pub fn finish(self) -> String {
        self.text
    }
}
