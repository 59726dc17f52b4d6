;; Copies and fills of a small constant size become loads and stores, and must behave as the instructions do.
(module
  (memory 1)
  (data (i32.const 0) "\00\01\02\03\04\05\06\07\08\09\0a\0b\0c\0d\0e\0f")
  (func (export "copy 11") (param i32 i32) (memory.copy (local.get 0) (local.get 1) (i32.const 11)))
  (func (export "copy 3") (param i32 i32) (memory.copy (local.get 0) (local.get 1) (i32.const 3)))
  (func (export "copy 0") (param i32 i32) (memory.copy (local.get 0) (local.get 1) (i32.const 0)))
  (func (export "fill 7") (param i32) (memory.fill (local.get 0) (i32.const 0x1AB) (i32.const 7)))
  (func (export "fill 20") (param i32) (memory.fill (local.get 0) (i32.const 0xFF) (i32.const 20)))
  (func (export "word") (param i32) (result i64) (i64.load (local.get 0))))

(invoke "copy 11" (i32.const 2) (i32.const 0))
(assert_return (invoke "word" (i32.const 0)) (i64.const 0x0504030201000100))
(assert_return (invoke "word" (i32.const 8)) (i64.const 0x0f0e0d0a09080706))
(invoke "copy 3" (i32.const 7) (i32.const 8))
(assert_return (invoke "word" (i32.const 4)) (i64.const 0x0908080706040302))
(invoke "fill 7" (i32.const 32))
(assert_return (invoke "word" (i32.const 32)) (i64.const 0x00ABABABABABABAB))

;; Nothing is written unless everything fits.
(assert_trap (invoke "copy 11" (i32.const 65526) (i32.const 0)) "out of bounds memory access")
(assert_trap (invoke "fill 20" (i32.const 65517)) "out of bounds memory access")
(assert_trap (invoke "copy 11" (i32.const 65520) (i32.const 65526)) "out of bounds memory access")
(assert_trap (invoke "fill 20" (i32.const -8)) "out of bounds memory access")
(assert_return (invoke "word" (i32.const 65520)) (i64.const 0))
(assert_return (invoke "word" (i32.const 65528)) (i64.const 0))
(assert_return (invoke "word" (i32.const 0)) (i64.const 0x0604030201000100))
(assert_return (invoke "copy 0" (i32.const 65536) (i32.const 65536)))
(assert_trap (invoke "copy 0" (i32.const 65537) (i32.const 0)) "out of bounds memory access")
