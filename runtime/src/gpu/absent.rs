//! Stands in for the GPU back end in a build without it. No value of these types can exist.

use crate::cpu::Cpu;
use crate::job::Images;
use crate::{Backend, RunError, Stats, Texels};
use std::sync::Arc;
use texgraph_compiler::{Step, TexturePlan};
use texgraph_images::Image;

#[derive(Clone, Debug)]
pub(crate) enum HostDevice {}

#[derive(Debug)]
pub(crate) enum DeviceImage {}

impl DeviceImage {
    pub(crate) fn read(&self, _: u32, _: &Cpu) -> Result<Arc<Image>, RunError> {
        match *self {}
    }
}

pub(crate) enum Gpu {}

impl Gpu {
    pub(crate) fn open(_: Backend, _: Option<HostDevice>) -> Result<Self, RunError> {
        Err(RunError::NoAdapter(
            "this program was built without GPU support".into(),
        ))
    }

    pub(crate) fn name(&self) -> &str {
        match *self {}
    }

    pub(crate) fn description(&self) -> String {
        match *self {}
    }

    pub(crate) fn is_lost(&self) -> bool {
        match *self {}
    }

    pub(crate) fn prepare(&self, _: &TexturePlan) -> Result<u64, RunError> {
        match *self {}
    }

    pub(crate) fn run(
        &self,
        _: &TexturePlan,
        _: &Step,
        _: &mut Images,
        _: &mut Stats,
    ) -> Result<Vec<Texels>, RunError> {
        match *self {}
    }

    pub(crate) fn finish(&self, _: &TexturePlan, _: &mut Images) -> Result<(), RunError> {
        match *self {}
    }

    pub(crate) fn recycle(&self, _: Arc<DeviceImage>) {
        match *self {}
    }

    pub(crate) fn free_spare_resources(&self) {
        match *self {}
    }
}
