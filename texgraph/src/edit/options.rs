//! Adding, renaming and removing the options of a `Choice`.

use super::wgsl::{option_constant, rename_words};
use super::{Edit, PortList, conditions, refusal};
use crate::shown_if::option_position;
use std::ops::Range;
use std::sync::Arc;
use texgraph_graph_model::{Diagnostic, Graph, IndexMap, Kind, Name, Port, Ron, Value};

impl Edit<'_> {
    /// Gives a `Choice` one more option, at the end.
    pub fn add_option(
        &mut self,
        list: PortList,
        port: &str,
        option: &str,
    ) -> Result<(), Diagnostic> {
        let mut choice = self.choice(list, port)?;
        check_new_option(&choice, option, None)?;
        if let Some(last) = choice.options.last() {
            let last = last.span().range();
            self.patch_options(&choice, |text| insertion(text, last, option));
        }
        choice.options.push(option.into());
        *self.port_mut(list, port)? = choice;
        Ok(())
    }

    /// Renames an option in every default, variant, instance, `shown_if` and kernel of the file
    /// that names it.
    ///
    /// ```
    /// use texgraph::{Document, Graph, PortList, Session};
    ///
    /// let mut session = Session::default();
    /// let mut document = Document::new(&session, Graph::parse(r#"Graph(
    ///     inputs: {"Weather": Choice(options: ["dry", "wet"])},
    ///     variants: {"autumn": {"Weather": "wet"}},
    /// )"#)?)?;
    /// document.edit(&mut session, |edit| {
    ///     edit.rename_option(PortList::Inputs, "Weather", "wet", "rainy")
    /// })?;
    /// assert_eq!(document.graph().variants["autumn"]["Weather"].as_text(), Some("rainy"));
    /// # Ok::<(), texgraph::Diagnostic>(())
    /// ```
    pub fn rename_option(
        &mut self,
        list: PortList,
        port: &str,
        option: &str,
        new_name: &str,
    ) -> Result<(), Diagnostic> {
        let old = self.choice(list, port)?;
        let position = find_option(&old, option)?;
        check_new_option(&old, new_name, Some(position))?;
        let mut new = old.clone();
        new.options[position] = new_name.into();

        if let Some(kernel) = list.kernel() {
            let old_word = option_constant(port, &old.options[position]);
            let words = [(old_word, option_constant(port, new_name))];
            let kernel = self.kernel_mut(kernel)?;
            kernel.body = rename_words(&kernel.body, &words)?;
        }
        self.replace_choice(list, &old, new, Some)?;
        let written = old.options[position].span().range();
        self.patch_options(&old, |_| (written, Ron::from(new_name).to_string()));
        Ok(())
    }

    /// Removes an option. Variants and instances that chose it go back to the default.
    ///
    /// Those after it move up, so an expression or a wire reads each as a lower number.
    pub fn remove_option(
        &mut self,
        list: PortList,
        port: &str,
        option: &str,
    ) -> Result<(), Diagnostic> {
        let old = self.choice(list, port)?;
        let removed = find_option(&old, option)?;
        if old.options.len() == 1 {
            return Err(refusal(format!(
                "`{option}` is the only option of `{port}`"
            )));
        }
        let moved = |position: usize| {
            (position != removed).then(|| position - usize::from(position > removed))
        };
        let mut new = old.clone();
        new.options.remove(removed);
        if let Some(Value::Choice(position)) = &mut new.default {
            *position = moved(*position as usize).unwrap_or(0) as u32;
        }

        self.replace_choice(list, &old, new, moved)?;
        let written = old.options[removed].span().range();
        self.patch_options(&old, |text| (with_comma(text, written), String::new()));
        Ok(())
    }

    fn choice(&mut self, list: PortList, name: &str) -> Result<Port, Diagnostic> {
        let port = self.port_mut(list, name)?;
        if port.kind != Kind::Choice {
            return Err(refusal(format!("`{name}` is not a Choice")));
        }
        Ok(port.clone())
    }

    /// Puts `new` in the place of `old`, and makes all that chose an option choose it still. `moved`
    /// gives each option's new position, unless it has gone.
    fn replace_choice(
        &mut self,
        list: PortList,
        old: &Port,
        new: Port,
        moved: impl Fn(usize) -> Option<usize>,
    ) -> Result<(), Diagnostic> {
        conditions::follow_options(self.ports_mut(list)?, &new, &moved)?;

        let follow = |values: &mut IndexMap<Name, Ron>| {
            let written = values.get(&old.name);
            let chosen = |port: &Port| match port.read(written?) {
                Ok(Value::Choice(position)) => Some(position as usize),
                _ => None,
            };
            let Some(position) = chosen(old) else {
                return;
            };
            match moved(position) {
                now if now.is_some() && now == chosen(&new) => {}
                Some(now) => values[&old.name] = new.write(&Value::Choice(now as u32)),
                None => _ = values.shift_remove(&old.name),
            }
        };
        let on_instances = |edit: &mut Self, type_name: &str| {
            for id in edit.instances_of(type_name) {
                follow(&mut edit.node_mut(&id)?.values);
            }
            Ok(())
        };
        match list.kernel() {
            Some(kernel) => self.in_every_graph(|edit| on_instances(edit, kernel))?,
            None => {
                self.graph_mut().variants.values_mut().for_each(follow);
                self.in_every_user(|edit, type_name| on_instances(edit, type_name))?;
            }
        }
        *self.port_mut(list, &old.name)? = new;
        Ok(())
    }

    /// Saves the comments in a list of options.
    ///
    /// A list that has changed is written anew, without them. So the same change is made here to
    /// the text that the file will be spliced into, where the list is then found to be up to date.
    fn patch_options(&mut self, choice: &Port, patch: impl FnOnce(&str) -> (Range<usize>, String)) {
        let (Some(first), Some(last)) = (choice.options.first(), choice.options.last()) else {
            return;
        };
        let Some(source) = self.file.span.source() else {
            return;
        };
        let is_in_source = |option: &Name| {
            let own = option.span().source();
            own.is_some_and(|own| Arc::ptr_eq(own, source))
        };
        if !choice.options.iter().all(is_in_source) {
            return;
        }
        let mut text = source.text().to_owned();
        let end = last.span().range().end;
        let opening = text[..first.span().range().start].rfind('[').unwrap_or(0);
        let closing = text[end..].find(']').map_or(end, |length| end + length);
        let list = &text[opening..closing];
        if !list.contains("//") && !list.contains("/*") {
            return;
        }
        let (range, replacement) = patch(&text);
        text.replace_range(range, &replacement);
        if let Ok(patched) = Graph::read(&source.with_text(text)) {
            self.file.span = patched.span;
        }
    }
}

fn find_option(choice: &Port, option: &str) -> Result<usize, Diagnostic> {
    let exact = choice.options.iter().position(|own| own == option);
    exact.ok_or_else(|| {
        refusal(format!("`{}` has no option `{option}`", choice.name))
            .with_suggestion(option, &choice.options)
    })
}

/// Refuses a name that a typed value could not tell from that of an option other than `own`.
fn check_new_option(choice: &Port, name: &str, own: Option<usize>) -> Result<(), Diagnostic> {
    if name.trim().is_empty() {
        return Err(refusal("an option needs a name"));
    }
    match option_position(choice, name) {
        Some(other) if Some(other) != own => Err(refusal(format!(
            "`{}` has the option `{}` already",
            choice.name, choice.options[other]
        ))),
        _ => Ok(()),
    }
}

/// An item of a list, with the comma that follows it directly.
fn with_comma(text: &str, item: Range<usize>) -> Range<usize> {
    let rest = &text[item.end..];
    let past = rest
        .strip_prefix(',')
        .map_or(rest, |rest| rest.trim_start_matches(' '));
    item.start..text.len() - past.len()
}

/// What adds an option after the `last`: on a line of its own, if that one has one.
fn insertion(text: &str, last: Range<usize>, option: &str) -> (Range<usize>, String) {
    let option = Ron::from(option);
    let line_start = text[..last.start].rfind('\n').map_or(0, |end| end + 1);
    let indent = &text[line_start..last.start];
    let rest = text[last.end..].split_inclusive('\n').next().unwrap_or("");
    let after_comma = rest.strip_prefix(',').map(str::trim);
    let ends_line = after_comma.is_some_and(|after| after.is_empty() || after.starts_with("//"));
    if !indent.trim().is_empty() || !ends_line {
        return (last.end..last.end, format!(", {option}"));
    }
    let newline = &rest[rest.trim_end_matches(['\r', '\n']).len()..];
    let next_line = last.end + rest.len();
    (next_line..next_line, format!("{indent}{option},{newline}"))
}
