//! Where a node's randomness comes from.

use std::sync::Arc;

/// The graph's seed, followed by a run of seeds from the outermost sub-graph node inwards.
///
/// A resolver gets a node's from its scope, and [`draw`](Self::draw)s random numbers from them.
#[derive(Clone, Debug)]
pub struct Seeds {
    /// The seeds of the sub-graph nodes around, innermost first.
    around: Option<Arc<Link>>,
    /// The node's own seed. The seeds of a whole instance have none.
    own: Option<i64>,
    hash: u64,
}

/// Instances share the seeds around them, so a node costs the same however deep it lies.
#[derive(Debug)]
struct Link {
    outer: Option<Arc<Link>>,
    seeds: Vec<i64>,
}

/// One round of SplitMix64. Saved graphs depend on it for their looks, so it must never change.
fn mix(state: u64, seed: u64) -> u64 {
    let a = (state.rotate_left(23) ^ seed).wrapping_add(0x9e37_79b9_7f4a_7c15);
    let b = (a ^ (a >> 30)).wrapping_mul(0xbf58_476d_1ce4_e5b9);
    let c = (b ^ (b >> 27)).wrapping_mul(0x94d0_49bb_1331_11eb);
    c ^ (c >> 31)
}

impl Seeds {
    /// The seeds on the author's own canvas.
    #[doc(hidden)]
    pub fn new(graph_seed: i64) -> Self {
        Self {
            around: None,
            own: None,
            hash: mix(0, graph_seed as u64),
        }
    }

    /// The seeds inside a sub-graph node whose typed seed is `run`. Zeros count for nothing.
    #[doc(hidden)]
    pub fn inside(&self, run: &[i64]) -> Self {
        let seeds: Vec<i64> = run.iter().copied().filter(|&seed| seed != 0).collect();
        if seeds.is_empty() {
            return self.clone();
        }
        let mut hash = self.hash;
        for &seed in &seeds {
            hash = mix(hash, seed as u64);
        }
        let outer = self.around.clone();
        Self {
            around: Some(Arc::new(Link { outer, seeds })),
            own: None,
            hash,
        }
    }

    /// The seeds of a node whose typed seed is `run`. Its last counts even if it is zero.
    #[doc(hidden)]
    pub fn of_node(&self, run: &[i64]) -> Self {
        let (&own, outer) = run.split_last().unwrap_or((&0, &[]));
        let outer = self.inside(outer);
        Self {
            around: outer.around,
            own: Some(own),
            hash: mix(outer.hash, own as u64),
        }
    }

    /// The run of seeds, outermost first and without the graph's.
    pub fn run(&self) -> Vec<i64> {
        // The chain leads outwards, so the run is gathered backwards.
        let mut run = Vec::new();
        if let Some(own) = self.own {
            run.push(own);
        }
        let mut next = &self.around;
        while let Some(link) = next {
            run.extend(link.seeds.iter().rev());
            next = &link.outer;
        }
        run.reverse();
        run
    }

    /// A hash of all the seeds and of nothing else.
    pub fn hash(&self) -> u64 {
        self.hash
    }

    /// A number from 0 up to 1 that depends on the seeds and on `label`.
    pub fn draw(&self, label: &str) -> f64 {
        let mut hash = mix(self.hash, label.len() as u64);
        for byte in label.bytes() {
            hash = mix(hash, byte.into());
        }
        // Take as many of the top bits as an `f64` holds exactly.
        let bits = f64::MANTISSA_DIGITS;
        (hash >> (u64::BITS - bits)) as f64 / (1_u64 << bits) as f64
    }
}

#[test]
fn a_run_spells_the_seeds_of_instances_and_their_zeros_count_for_nothing() {
    let graph = Seeds::new(7);
    assert_eq!(
        graph.inside(&[1]).of_node(&[3]).hash(),
        graph.of_node(&[1, 3]).hash()
    );
    assert_eq!(
        graph.inside(&[0]).of_node(&[3]).hash(),
        graph.of_node(&[3]).hash()
    );
}
