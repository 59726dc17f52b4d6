//! The figures and tables that a config asks for.
//!
//! A `request` names things; `selection` finds them in the folder; `kinds` make a chart and a table of that.

mod kinds;
mod request;
mod selection;

use std::sync::Arc;

pub use request::{Form, Kind, Order, Request, Requests, Word};

use crate::Result;
use crate::chart::Figure;
use crate::data::Dataset;
use crate::document::{ANSWER, Block, Section};
use crate::format::Manifest;
use selection::{Names, Selection};

/// What a report adds for its requests.
#[derive(Default)]
pub struct Exhibits {
    blocks: Vec<Block>,
    /// The data of the tables, as files.
    pub table_files: Vec<(String, Vec<u8>)>,
}

impl Requests {
    /// Finds the mistakes that show before anything is measured.
    pub fn check(&self, manifest: &Manifest) -> Result<()> {
        let data: Dataset = Dataset::unmeasured(manifest);
        let programs: Vec<&str> = manifest.programs.iter().map(|program| program.name.as_str()).collect();
        self.list.iter().try_for_each(|request| Names::find(request, &data, &programs)?.check_unmeasured(request))
    }
}

impl Exhibits {
    pub fn add(&mut self, request: &Request, data: &Dataset) -> Result<()> {
        let selection: Selection<'_> = Selection::find(request, data)?;
        let name: &str = &request.name.text;
        let block: Block = match request.form {
            Form::Figure => {
                let (chart, caption) = kinds::chart(&selection)?;
                let figure: Option<Figure> = Figure::new(name, request.caption.clone().unwrap_or(caption), chart);
                let figure: Figure = figure.ok_or_else(|| selection.nothing_to_show())?;
                Block::Figure(Arc::new(Figure { width: request.width.unwrap_or(figure.width), ..figure }))
            }
            Form::Table => {
                let (mut table, csv) = kinds::table(&selection)?;
                table.caption = request.caption.clone().unwrap_or(table.caption);
                table.width = request.width;
                self.table_files.push((format!("{name}.csv"), csv));
                Block::Table(table)
            }
        };
        self.blocks.push(block);
        Ok(())
    }

    /// One with the name of a built-in figure or table takes its place. The others get a section after the answer.
    pub fn insert_into(&self, sections: &mut Vec<Section>) {
        let mut own: Section = Section::new("custom", "Your figures and tables");
        for block in &self.blocks {
            let is_namesake = |other: &&mut Block| match (block, &**other) {
                (Block::Figure(ours), Block::Figure(theirs)) => ours.name == theirs.name,
                (Block::Table(ours), Block::Table(theirs)) => ours.name == theirs.name,
                _ => false,
            };
            let namesakes: Vec<&mut Block> =
                sections.iter_mut().flat_map(|it| &mut it.blocks).filter(is_namesake).collect();
            own.blocks.extend(namesakes.is_empty().then(|| block.clone()));
            namesakes.into_iter().for_each(|namesake| *namesake = block.clone());
        }
        if !own.blocks.is_empty() {
            let answer: Option<usize> = sections.iter().position(|section| section.name == ANSWER);
            sections.insert(answer.map_or(sections.len().min(1), |position| position + 1), own);
        }
    }
}
