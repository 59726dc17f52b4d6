;; A throw of an inlined callee jumps to the caller's handler, which then knows the exception's tag and payload.
;; ! switch ir_inlining
;; ! Catch: 0, off 1
;; ! Throw: 0, off 1
;; ! LoadField: 0, off 2
;; ! f 3 4 = 7
;; ! f 3 0 = -3
(type $checked (func (param i32 i32) (result i32)))
(type (struct))
(tag $zero (param i32))
(elem declare func $add)
(func $add (type $checked)
  (if (i32.eqz (local.get 1)) (then (throw $zero (local.get 0))))
  (i32.add (local.get 0) (local.get 1)))
(func (export "f") (param i32 i32) (result i32)
  (i32.sub (i32.const 0)
    (block (result i32)
      (try_table (catch $zero 0) (return (call_ref $checked (local.get 0) (local.get 1) (ref.func $add))))
      (unreachable))))
