;; Folding a conversion of a NaN gives the bits that running it does.
(module
  (func (export "f") (result i32 i64)
    (i32.reinterpret_f32 (f32.demote_f64 (f64.const -nan:0x7ffffffffffdf)))
    (i64.reinterpret_f64 (f64.promote_f32 (f32.const -nan:0x12345)))))
