;; `a || b` as the condition of an `if` is two jumps, and needs no phi.
;; ! switch frontend_folding
;; ! Phi: 0, off 1
;; ! f -1 5 = 7
;; ! f 5 5 = 7
;; ! f 4 5 = 4
(module
  (func (export "f") (param $index i32) (param $length i32) (result i32)
    (if (if (result i32) (i32.lt_s (local.get $index) (i32.const 0))
          (then (i32.const 1))
          (else (i32.ge_s (local.get $index) (local.get $length))))
      (then (return (i32.const 7))))
    (local.get $index)))
