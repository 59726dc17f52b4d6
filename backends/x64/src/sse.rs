//! The vector instructions, from SSE2 to FMA, and the form and encoding of each.
//!
//! One entry serves for an SSE instruction and its AVX form. Only 128-bit forms are used, which leave the upper
//! halves of the registers clean, so the two kinds mix without a penalty.

use shoreline_ir_core::Width;

use crate::emit::Code;

/// Where an instruction has its operands. Any but a blend may end in an immediate byte.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Form {
    /// `out = op source`.
    Unary,
    /// `out = left op source`. Without AVX, the result is tied.
    Binary,
    Commutative,
    /// `out = left op immediate`, with this opcode extension. Without AVX, the result is tied.
    Shift(u8),
    /// Writes a part of `left` to a general register, or to memory if there is no result.
    Outward,
    /// `out = third ? source : left`. AVX only.
    Blend,
    /// `out = left + third * source`, tied. FMA only.
    Fused,
    /// No more than the copy of `left` to a tied result.
    Copy,
}

#[derive(Clone, Copy)]
pub struct Encoding {
    pub form: Form,
    pub code: Code,
    /// The W bit of its prefix.
    pub wide: bool,
    /// How much it reads if its source is in memory. `None` if that must be a register.
    pub reads: Option<Width>,
}

macro_rules! instructions {
    ($($form:expr, $reads:expr, $wide:literal, $map:ident { $($name:ident $opcode:literal)* })*) => {
        /// A mnemonic, with a suffix where it has several encodings.
        #[derive(Clone, Copy, Debug, PartialEq, Eq)]
        pub enum Sse { $($($name,)*)* }

        static ENCODINGS: &[Encoding] = &{
            use {Form::*, Width::*};
            [$($(Encoding { form: $form, code: $map($opcode), wide: $wide, reads: $reads },)*)*]
        };
    };
}

impl Sse {
    #[inline]
    pub fn encoding(self) -> Encoding {
        ENCODINGS[self as usize]
    }
}

const fn x0f(opcode: u8) -> Code {
    Code::x0f(opcode)
}

const fn x660f(opcode: u8) -> Code {
    Code::x0f(opcode).p66()
}

const fn xf20f(opcode: u8) -> Code {
    Code::x0f(opcode).pf2()
}

const fn xf30f(opcode: u8) -> Code {
    Code::x0f(opcode).pf3()
}

const fn x660f38(opcode: u8) -> Code {
    Code::x0f38(opcode).p66()
}

const fn x660f3a(opcode: u8) -> Code {
    Code::x0f3a(opcode).p66()
}

instructions! {
    Commutative, Some(U128), false, x0f { Addps 0x58 Mulps 0x59 Andps 0x54 Orps 0x56 Xorps 0x57 }
    Commutative, Some(U128), false, x660f {
        Addpd 0x58 Mulpd 0x59 Pand 0xDB Por 0xEB Pxor 0xEF Pcmpeqb 0x74 Pcmpeqw 0x75 Pcmpeqd 0x76
        Paddb 0xFC Paddw 0xFD Paddd 0xFE Paddq 0xD4 Paddsb 0xEC Paddsw 0xED Paddusb 0xDC Paddusw 0xDD
        Pavgb 0xE0 Pavgw 0xE3 Pmullw 0xD5 Pmulhw 0xE5 Pmulhuw 0xE4 Pmuludq 0xF4 Pmaddwd 0xF5
        Pminub 0xDA Pmaxub 0xDE Pminsw 0xEA Pmaxsw 0xEE
    }
    Commutative, Some(U128), false, x660f38 {
        Pmulhrsw 0x0B Pmuldq 0x28 Pmulld 0x40 Pcmpeqq 0x29
        Pminsb 0x38 Pminsd 0x39 Pminuw 0x3A Pminud 0x3B Pmaxsb 0x3C Pmaxsd 0x3D Pmaxuw 0x3E Pmaxud 0x3F
    }

    Binary, Some(U128), false, x0f { Subps 0x5C Minps 0x5D Divps 0x5E Maxps 0x5F Cmpps 0xC2 Andnps 0x55 Shufps 0xC6 }
    Binary, Some(U128), false, x660f {
        Subpd 0x5C Minpd 0x5D Divpd 0x5E Maxpd 0x5F Cmppd 0xC2 Pandn 0xDF Pcmpgtb 0x64 Pcmpgtw 0x65 Pcmpgtd 0x66
        Psubb 0xF8 Psubw 0xF9 Psubd 0xFA Psubq 0xFB Psubsb 0xE8 Psubsw 0xE9 Psubusb 0xD8 Psubusw 0xD9
        Psllw 0xF1 Pslld 0xF2 Psllq 0xF3 Psrlw 0xD1 Psrld 0xD2 Psrlq 0xD3 Psraw 0xE1 Psrad 0xE2
        Punpcklbw 0x60 Punpcklwd 0x61 Punpckldq 0x62 Punpcklqdq 0x6C
        Punpckhbw 0x68 Punpckhwd 0x69 Punpckhdq 0x6A Punpckhqdq 0x6D
        Packsswb 0x63 Packuswb 0x67 Packssdw 0x6B
    }
    Binary, Some(U128), false, x660f38 { Pshufb 0x00 Pmaddubsw 0x04 Packusdw 0x2B Pcmpgtq 0x37 }
    Binary, Some(U128), false, x660f3a { Blendps 0x0C Pblendw 0x0E Palignr 0x0F }
    Binary, Some(U8), false, x660f3a { Pinsrb 0x20 }
    Binary, Some(U16), false, x660f { Pinsrw 0xC4 }
    Binary, Some(U32), false, x660f3a { Insertps 0x21 Pinsrd 0x22 }
    Binary, None, false, x660f3a { InsertpsLane 0x21 }
    Binary, Some(U64), true, x660f3a { Pinsrq 0x22 }
    Binary, Some(U64), false, x0f { MovlpsLoad 0x12 Movhps 0x16 }

    Unary, Some(U128), false, x0f { Sqrtps 0x51 Cvtdq2ps 0x5B }
    Unary, Some(U128), false, x660f { Sqrtpd 0x51 Cvtpd2ps 0x5A Cvttpd2dq 0xE6 Pshufd 0x70 }
    Unary, Some(U128), false, xf20f { Pshuflw 0x70 }
    Unary, Some(U128), false, xf30f { Pshufhw 0x70 Cvttps2dq 0x5B }
    Unary, Some(U128), false, x660f38 { Pabsb 0x1C Pabsw 0x1D Pabsd 0x1E }
    Unary, Some(U128), false, x660f3a { Roundps 0x08 Roundpd 0x09 }
    Unary, Some(U64), false, x0f { Cvtps2pd 0x5A }
    Unary, Some(U64), false, xf20f { Movddup 0x12 }
    Unary, Some(U64), false, xf30f { Cvtdq2pd 0xE6 Movq 0x7E }
    Unary, Some(U64), false, x660f38 {
        Pmovsxbw 0x20 Pmovsxwd 0x23 Pmovsxdq 0x25 Pmovzxbw 0x30 Pmovzxwd 0x33 Pmovzxdq 0x35
    }
    Unary, Some(U64), true, x660f { MovqIn 0x6E }
    Unary, Some(U32), false, x660f { MovdIn 0x6E }
    Unary, Some(U32), false, x660f38 { Vbroadcastss 0x18 }
    Unary, Some(U16), false, x660f38 { Vpbroadcastw 0x79 }
    Unary, Some(U8), false, x660f38 { Vpbroadcastb 0x78 }
    Unary, None, false, x0f { Movmskps 0x50 }
    Unary, None, false, x660f { Movmskpd 0x50 Pmovmskb 0xD7 }

    Shift(2), None, false, x660f { PsrlwBy 0x71 PsrldBy 0x72 PsrlqBy 0x73 }
    Shift(3), None, false, x660f { Psrldq 0x73 }
    Shift(4), None, false, x660f { PsrawBy 0x71 PsradBy 0x72 }
    Shift(6), None, false, x660f { PsllwBy 0x71 PslldBy 0x72 PsllqBy 0x73 }
    Shift(7), None, false, x660f { Pslldq 0x73 }

    Outward, None, false, x0f { MovhpsStore 0x17 }
    Outward, None, false, x660f { MovdOut 0x7E }
    Outward, None, true, x660f { MovqOut 0x7E }
    Outward, None, false, x660f3a { Pextrb 0x14 Pextrw 0x15 Pextrd 0x16 }
    Outward, None, true, x660f3a { Pextrq 0x16 }

    Blend, Some(U128), false, x660f3a { Vblendvps 0x4A Vblendvpd 0x4B Vpblendvb 0x4C }
    Fused, Some(U128), false, x660f38 { Vfmadd231ps 0xB8 Vfnmadd231ps 0xBC }
    Fused, Some(U128), true, x660f38 { Vfmadd231pd 0xB8 Vfnmadd231pd 0xBC }
    Copy, None, false, x0f { Movaps 0x28 }
}
