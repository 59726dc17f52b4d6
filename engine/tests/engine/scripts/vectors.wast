;; Vectors where they meet the rest of the language.

;; An inlined function brings its constants and masks, whose indices the caller has given to others.
(module
  (func $reverse (param v128) (result v128)
    (i8x16.shuffle 12 13 14 15 8 9 10 11 4 5 6 7 0 1 2 3 (local.get 0) (local.get 0)))
  (func $bump (param v128) (result v128) (local v128)
    (v128.or (local.get 1) (i32x4.add (local.get 0) (v128.const i32x4 1 2 3 4))))
  (func (export "inlined") (param v128) (result v128)
    (call $bump (call $reverse (i32x4.mul (local.get 0) (v128.const i32x4 10 20 30 40))))))
(assert_return (invoke "inlined" (v128.const i32x4 1 1 1 1)) (v128.const i32x4 41 32 23 14))

;; Vectors live across calls, and go round a loop in a cycle with a double between them.
(module
  (table funcref (elem $clobber))
  (func $clobber (param v128) (result v128) (i64x2.mul (local.get 0) (local.get 0)))
  (func (export "rotate") (param $a v128) (param $x f64) (param $b v128) (param $n i32) (result v128 f64 v128)
    (loop $again
      (drop (call_indirect (param v128) (result v128) (local.get $b) (i32.const 0)))
      (local.get $b) (local.set $b (local.get $a)) (local.set $a)
      (local.set $x (f64.neg (local.get $x)))
      (br_if $again (local.tee $n (i32.sub (local.get $n) (i32.const 1)))))
    (local.get $a) (local.get $x) (local.get $b)))
(assert_return (invoke "rotate" (v128.const i64x2 1 2) (f64.const 5) (v128.const i64x2 3 4) (i32.const 3))
  (v128.const i64x2 3 4) (f64.const -5) (v128.const i64x2 1 2))

;; Globals: constant and mutable, own and imported, and one that is imported twice.
(module
  (global (export "fixed") v128 (v128.const i64x2 1 2))
  (global (export "between") (mut i64) (i64.const 9))
  (global (export "changing") (mut v128) (v128.const i64x2 3 4)))
(register "globals")
(module
  (global $fixed (import "globals" "fixed") v128)
  (global $first (import "globals" "changing") (mut v128))
  (global $between (import "globals" "between") (mut i64))
  (global $second (import "globals" "changing") (mut v128))
  (global $own (export "own") (mut v128) (global.get $fixed))
  (func (export "mix") (result v128 i64)
    (global.set $own (i64x2.add (global.get $own) (global.get $second)))
    (global.set $first (i64x2.add (global.get $own) (global.get $fixed)))
    (global.get $second) (global.get $between)))
(assert_return (invoke "mix") (v128.const i64x2 5 8) (i64.const 9))
(assert_return (get "own") (v128.const i64x2 4 6))

;; Each kind of memory: a store that is partly out of bounds writes nothing, a load of a lane reads no more than the lane,
;; and accesses of other widths are seen to overlap a vector.
(module
  (memory $near 1) (memory $far i64 1)
  (func (export "fill near") (param i32) (v128.store $near (local.get 0) (v128.const i64x2 -1 -1)))
  (func (export "fill far") (param i64) (v128.store $far (local.get 0) (v128.const i64x2 -1 -1)))
  (func (export "lane near") (param i32) (v128.store64_lane $near 1 (local.get 0) (v128.const i64x2 -1 -1)))
  (func (export "ends") (result v128 v128) (v128.load $near (i32.const 65520)) (v128.load $far (i64.const 65520)))
  (func (export "splat") (param i32) (result v128) (v128.load8_splat $near (local.get 0)))
  (func (export "extend") (param i64) (result v128) (v128.load8x8_u $far (local.get 0)))
  (func (export "low half") (param i32) (result v128) (i16x8.extend_low_i8x16_u (v128.load $near (local.get 0))))
  (func (export "unused") (param i32) (result i32) (i32x4.extract_lane 0 (v128.load32_lane 1 (local.get 0) (v128.const i64x2 7 7))))
  (func (export "overlap") (param i32 v128) (result v128 i32)
    (v128.store (local.get 0) (local.get 1))
    (i32.store8 offset=15 (local.get 0) (i32.const 0x7f))
    (v128.load (local.get 0))
    (i32.store offset=12 (local.get 0) (i32.const 1))
    (v128.store offset=1 (local.get 0) (local.get 1))
    (i32.load offset=12 (local.get 0))))
(assert_trap (invoke "fill near" (i32.const 65521)) "out of bounds memory access")
(assert_trap (invoke "fill far" (i64.const 65521)) "out of bounds memory access")
(assert_trap (invoke "lane near" (i32.const 65529)) "out of bounds memory access")
(assert_return (invoke "ends") (v128.const i64x2 0 0) (v128.const i64x2 0 0))
(invoke "fill near" (i32.const 65520))
(invoke "fill far" (i64.const 65520))
(assert_return (invoke "splat" (i32.const 65535)) (v128.const i64x2 -1 -1))
(assert_return (invoke "extend" (i64.const 65528)) (v128.const i16x8 255 255 255 255 255 255 255 255))
(assert_trap (invoke "extend" (i64.const 65529)) "out of bounds memory access")
(assert_trap (invoke "low half" (i32.const 65528)) "out of bounds memory access")
(assert_trap (invoke "unused" (i32.const 65533)) "out of bounds memory access")
(assert_return (invoke "overlap" (i32.const 3) (v128.const i32x4 1 2 3 4))
  (v128.const i32x4 1 2 3 0x7f000004) (i32.const 0x400))

;; A constant limit takes a shorter way than another vector does, and must still order zeros and quieten NaNs.
(module
  (func (export "floor") (param v128) (result v128) (f32x4.max (local.get 0) (v128.const f32x4 0 0 0 -1)))
  (func (export "ceiling") (param v128) (result v128) (f64x2.min (v128.const f64x2 0 6) (local.get 0))))
(assert_return (invoke "floor" (v128.const f32x4 -0 nan:0x1 -3 -0)) (v128.const f32x4 0 nan:arithmetic 0 -0))
(assert_return (invoke "ceiling" (v128.const f64x2 -0 -nan)) (v128.const f64x2 -0 nan:canonical))

;; A relaxed instruction gives the same on constants as on parameters.
(module
  (func $same (param v128 v128) (result i32) (i8x16.all_true (i8x16.eq (local.get 0) (local.get 1))))
  (func (export "consistent") (param $large v128) (param $two v128) (param $bytes v128) (result i32 i32 i32 i32)
    (call $same
      (f32x4.relaxed_nmadd (local.get $large) (local.get $two) (local.get $large))
      (f32x4.relaxed_nmadd (v128.const f32x4 3e38 3e38 1 -0) (v128.const f32x4 2 2 2 2) (v128.const f32x4 3e38 3e38 1 -0)))
    (call $same
      (i32x4.relaxed_trunc_f32x4_s (local.get $large))
      (i32x4.relaxed_trunc_f32x4_s (v128.const f32x4 3e38 3e38 1 -0)))
    (call $same
      (i8x16.relaxed_swizzle (local.get $large) (local.get $bytes))
      (i8x16.relaxed_swizzle (local.get $large) (v128.const i32x4 0x80117f02 0xff801090 0x00800080 -1)))
    (call $same
      (i16x8.relaxed_laneselect (local.get $large) (local.get $two) (local.get $bytes))
      (i16x8.relaxed_laneselect
        (v128.const f32x4 3e38 3e38 1 -0) (v128.const f32x4 2 2 2 2) (v128.const i32x4 0x80117f02 0xff801090 0x00800080 -1)))))
(assert_return
  (invoke "consistent"
    (v128.const f32x4 3e38 3e38 1 -0) (v128.const f32x4 2 2 2 2) (v128.const i32x4 0x80117f02 0xff801090 0x00800080 -1))
  (i32.const 1) (i32.const 1) (i32.const 1) (i32.const 1))

;; Vectors in objects, between narrower fields, and in registers while the heap is refilled.
(module
  (type $cell (struct (field i8) (field (mut v128)) (field i32) (field (ref null $cell))))
  (type $row (array (mut v128)))
  (data $bytes "\01\00\00\00\00\00\00\00\02\00\00\00\00\00\00\00\03\00\00\00\00\00\00\00\04\00\00\00\00\00\00\00")
  (global $first (ref $cell) (struct.new $cell (i32.const 1) (v128.const i64x2 5 6) (i32.const 2) (ref.null $cell)))
  (func (export "list") (param $step v128) (param $n i32) (result v128) (local $list (ref null $cell)) (local $sum v128)
    (local.set $list (global.get $first))
    (loop $grow
      (local.set $sum (i64x2.add (local.get $sum) (local.get $step)))
      (local.set $list (struct.new $cell (i32.const -1) (local.get $sum) (i32.const -1) (local.get $list)))
      (br_if $grow (local.tee $n (i32.sub (local.get $n) (i32.const 1)))))
    (loop $walk
      (local.set $sum (i64x2.add (local.get $sum) (struct.get $cell 1 (local.get $list))))
      (br_if $walk (i32.eqz (ref.is_null (local.tee $list (struct.get $cell 3 (local.get $list)))))))
    (local.get $sum))
  (func (export "local") (param v128 i32) (result v128) (local $cell (ref $cell))
    (local.set $cell (struct.new_default $cell))
    (if (local.get 1) (then (struct.set $cell 1 (local.get $cell) (local.get 0))))
    (struct.get $cell 1 (local.get $cell)))
  (func (export "row") (param $fill v128) (param $i i32) (result v128) (local $row (ref $row))
    (local.set $row (array.new $row (local.get $fill) (i32.add (local.get $i) (i32.const 6))))
    (array.fill $row (local.get $row) (i32.const 1) (v128.const i64x2 7 8) (i32.const 2))
    (array.copy $row $row
      (local.get $row) (i32.const 2) (array.new_data $row $bytes (i32.const 0) (i32.const 2)) (i32.const 0) (i32.const 2))
    (array.set $row (local.get $row) (i32.add (local.get $i) (i32.const 1)) (v128.const i64x2 -1 -1))
    (i64x2.add (local.get $fill) (array.get $row (local.get $row) (local.get $i)))))
(assert_return (invoke "list" (v128.const i64x2 1 3) (i32.const 10000)) (v128.const i64x2 50015005 150045006))
(assert_return (invoke "local" (v128.const i64x2 1 2) (i32.const 0)) (v128.const i64x2 0 0))
(assert_return (invoke "local" (v128.const i64x2 1 2) (i32.const 1)) (v128.const i64x2 1 2))
(assert_return (invoke "row" (v128.const i64x2 10 20) (i32.const 0)) (v128.const i64x2 20 40))
(assert_return (invoke "row" (v128.const i64x2 10 20) (i32.const 1)) (v128.const i64x2 17 28))
(assert_return (invoke "row" (v128.const i64x2 10 20) (i32.const 3)) (v128.const i64x2 13 24))
(assert_return (invoke "row" (v128.const i64x2 10 20) (i32.const 4)) (v128.const i64x2 20 40))
