;; Each function runs with its own instance's memory, however it is reached.
(module $library
  (memory 1)
  (data (i32.const 0) "\01")
  (global (export "counter") (mut i32) (i32.const 0))
  (func $read (export "read") (result i32) (i32.load8_u (i32.const 0)))
  (func (export "three") (result i32 f32 i64) (call $read) (f32.const 2) (i64.const 3))
  (func (export "reference") (result funcref) (ref.func $read))
  (func (export "stray") (drop (i32.load (i32.const 65536)))))
(register "library" $library)

(module
  (import "library" "read" (func $read (result i32)))
  (import "library" "three" (func $three (result i32 f32 i64)))
  (import "library" "stray" (func $stray))
  (memory 2)
  (data (i32.const 0) "\10")
  (table funcref (elem $read))
  (func (export "direct") (result i32) (i32.add (call $read) (i32.load8_u (i32.const 0))))
  (func (export "table") (result i32) (i32.add (call_indirect (result i32) (i32.const 0)) (i32.load8_u (i32.const 0))))
  (func (export "results") (result i32 f32 i64) (call $three))
  (func (export "stray") (call $stray)))
(assert_return (invoke "direct") (i32.const 17))
(assert_return (invoke "table") (i32.const 17))
(assert_return (invoke "results") (i32.const 1) (f32.const 2) (i64.const 3))
(assert_trap (invoke "stray") "out of bounds memory access")

;; A private table, into which a reference arrives as a result.
(module
  (import "library" "reference" (func $reference (result funcref)))
  (memory 1)
  (table 1 1 funcref)
  (func (export "call") (result i32)
    (table.set (i32.const 0) (call $reference))
    (call_indirect (result i32) (i32.const 0))))
(assert_return (invoke "call") (i32.const 1))

;; Two imports that are one global.
(module
  (import "library" "counter" (global $a (mut i32)))
  (import "library" "counter" (global $b (mut i32)))
  (func (export "alias") (result i32)
    (global.set $a (i32.const 1))
    (global.set $b (i32.const 2))
    (global.get $a)))
(assert_return (invoke "alias") (i32.const 2))
(assert_return (get $library "counter") (i32.const 2))
