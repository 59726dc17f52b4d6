;; In a function that also stores to objects, an overwritten store to linear memory is still dead.
;; ! switch store_elimination
;; ! Store: 1, off 2
;; ! f 0 = 2
(type $cell (struct (field (mut i32))))
(global $cell (ref $cell) (struct.new_default $cell))
(memory 1)
(func (export "f") (param $address i32) (result i32)
  (struct.set $cell 0 (global.get $cell) (i32.const 1))
  (i32.store (local.get $address) (i32.const 1))
  (i32.store (local.get $address) (i32.const 2))
  (i32.load (local.get $address)))
