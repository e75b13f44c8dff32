//! The bits of a block in modes 1, 3 and 6, as the BPTC chapter of Khronos's Data Format
//! Specification defines them.

/// The texels of a block, which are numbered in reading order.
pub(super) const TEXELS: usize = 16;

/// For each partition, a bit for each texel of its second subset.
pub(super) const PARTITIONS: [u16; 64] = [
    0xcccc, 0x8888, 0xeeee, 0xecc8, 0xc880, 0xfeec, 0xfec8, 0xec80, 0xc800, 0xffec, 0xfe80, 0xe800,
    0xffe8, 0xff00, 0xfff0, 0xf000, 0xf710, 0x008e, 0x7100, 0x08ce, 0x008c, 0x7310, 0x3100, 0x8cce,
    0x088c, 0x3110, 0x6666, 0x366c, 0x17e8, 0x0ff0, 0x718e, 0x399c, 0xaaaa, 0xf0f0, 0x5a5a, 0x33cc,
    0x3c3c, 0x55aa, 0x9696, 0xa55a, 0x73ce, 0x13c8, 0x324c, 0x3bdc, 0x6996, 0xc33c, 0x9966, 0x0660,
    0x0272, 0x04e4, 0x4e40, 0x2720, 0xc936, 0x936c, 0x39c6, 0x639c, 0x9336, 0x9cc6, 0x817e, 0xe718,
    0xccf0, 0x0fcc, 0x7744, 0xee22,
];

/// For each partition, the second subset's anchor: the texel whose index has no highest bit. The
/// first subset's is texel 0.
const ANCHORS: [u8; 64] = [
    15, 15, 15, 15, 15, 15, 15, 15, 15, 15, 15, 15, 15, 15, 15, 15, 15, 2, 8, 2, 2, 8, 8, 15, 2, 8,
    2, 2, 8, 8, 2, 2, 15, 15, 6, 8, 2, 8, 15, 15, 2, 8, 2, 2, 2, 15, 15, 6, 6, 2, 6, 8, 15, 15, 2,
    2, 15, 15, 15, 15, 15, 2, 2, 15,
];

/// One of the ways in which a block spends its 128 bits.
pub(super) struct Mode {
    number: u32,
    /// The bits of each channel of an endpoint. One more, the *parity*, serves all its channels.
    pub(super) color_bits: u32,
    /// Whether a subset's two endpoints have one parity between them.
    pub(super) shares_parity: bool,
    pub(super) index_bits: u32,
}

/// Two subsets, each with 8 colours between coarse endpoints.
pub(super) const MODE_1: Mode = Mode {
    number: 1,
    color_bits: 6,
    shares_parity: true,
    index_bits: 3,
};
/// Two subsets, each with 4 colours between fine endpoints.
pub(super) const MODE_3: Mode = Mode {
    number: 3,
    color_bits: 7,
    shares_parity: false,
    index_bits: 2,
};
/// One subset with 16 colours. It is the only one of the three that stores alpha.
pub(super) const MODE_6: Mode = Mode {
    number: 6,
    color_bits: 7,
    shares_parity: false,
    index_bits: 4,
};

/// Some texels of a block, as steps along one line of colour.
#[derive(Clone, Copy, Default)]
pub(super) struct Subset {
    /// Red, green and blue at each end, as a decoder expands them to 8 bits.
    pub(super) endpoints: [[u8; 3]; 2],
    /// Each texel's step from the first end. Those of other subsets' texels mean nothing.
    pub(super) indices: [u8; TEXELS],
}

impl Mode {
    /// An opaque block. With one subset, `partition` is ignored.
    pub(super) fn pack(&self, partition: usize, subsets: &mut [Subset]) -> [u8; 16] {
        let is_split = subsets.len() == 2;
        let second_subset = if is_split { PARTITIONS[partition] } else { 0 };
        let anchors = [0, usize::from(ANCHORS[partition])];

        // Turn each line round if need be, so that its anchor's highest bit is 0.
        let last_index = (1 << self.index_bits) - 1;
        for (subset, anchor) in subsets.iter_mut().zip(anchors) {
            let is_reversed = subset.indices[anchor] > last_index / 2;
            let flip = if is_reversed { last_index } else { 0 };
            subset.endpoints.swap(0, usize::from(is_reversed));
            for index in &mut subset.indices {
                *index ^= flip;
            }
        }

        let mut header = Bits::default();
        header.push(1 << self.number, self.number + 1);
        if is_split {
            header.push(partition as u8, 6);
        }
        for channel in 0..3 {
            for endpoint in subsets.iter().flat_map(|subset| &subset.endpoints) {
                header.push(endpoint[channel] >> (8 - self.color_bits), self.color_bits);
            }
        }
        if !is_split {
            let opaque = u8::MAX >> (8 - self.color_bits);
            header.push(opaque, self.color_bits);
            header.push(opaque, self.color_bits);
        }
        let parities = if self.shares_parity { 1 } else { 2 };
        for endpoint in subsets
            .iter()
            .flat_map(|subset| &subset.endpoints[..parities])
        {
            header.push(endpoint[0] >> (7 - self.color_bits) & 1, 1);
        }

        // The indices take at most 63 bits. They are gathered from the last, which ends up highest.
        let mut indices = 0_u64;
        for texel in (0..TEXELS).rev() {
            let subset = usize::from(second_subset >> texel & 1);
            let bits = self.index_bits - u32::from(texel == anchors[subset]);
            indices = indices << bits | u64::from(subsets[subset].indices[texel]);
        }
        (header.value | u128::from(indices) << header.length).to_le_bytes()
    }
}

/// Fields from the lowest bit up.
#[derive(Default)]
struct Bits {
    value: u128,
    length: u32,
}

impl Bits {
    fn push(&mut self, field: u8, bits: u32) {
        self.value |= u128::from(field) << self.length;
        self.length += bits;
    }
}
