;; A method calls the function in a mutable field. Only load elimination or escape analysis, run again, shows which.
;; ! switch ir_inlining
;; ! Call: 0, off 1
;; ! CallIndirect: 0
;; ! Allocate: 0, off 1
;; ! f 3 4 = -1
(rec
  (type $code (func (param i32 i32) (result i32)))
  (type $invoke (func (param (ref $closure) i32) (result i32)))
  (type $closure (struct (field (ref $invoke)) (field (mut (ref null $code))) (field (mut i32)))))
(elem declare func $invoke $subtract)
(func $subtract (type $code) (i32.sub (local.get 0) (local.get 1)))
(func $invoke (type $invoke)
  (call_ref $code (struct.get $closure 2 (local.get 0)) (local.get 1) (struct.get $closure 1 (local.get 0))))
(func (export "f") (param i32 i32) (result i32) (local $c (ref $closure))
  (local.set $c (struct.new $closure (ref.func $invoke) (ref.null $code) (i32.const 0)))
  (struct.set $closure 1 (local.get $c) (ref.func $subtract))
  (struct.set $closure 2 (local.get $c) (local.get 0))
  (call_ref $invoke (local.get $c) (local.get 1) (struct.get $closure 0 (local.get $c))))
