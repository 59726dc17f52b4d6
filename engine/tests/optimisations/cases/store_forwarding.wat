;; A load takes the value of the store before it, narrowed as memory would.
;; ! switch load_elimination
;; ! Load: 0, off 1
;; ! SignExtend: 1, off 0
;; ! f 8 384 = -128
(memory 1)
(func (export "f") (param $a i32) (param $b i32) (result i32)
  (i32.store8 (local.get $a) (local.get $b))
  (i32.load8_s (local.get $a)))
