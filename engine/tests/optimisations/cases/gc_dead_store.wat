;; A field that is overwritten at once is stored once. A store before an access that may trap stays.
;; ! switch store_elimination
;; ! StoreField: 2, off 3
;; ! f 0 = 3
(type $cell (struct (field (mut i32))))
(global $cell (ref $cell) (struct.new_default $cell))
(memory 1)
(func (export "f") (param $address i32) (result i32)
  (struct.set $cell 0 (global.get $cell) (i32.const 1))
  (struct.set $cell 0 (global.get $cell) (i32.const 2))
  (struct.set $cell 0 (global.get $cell) (i32.add (i32.load (local.get $address)) (i32.const 3)))
  (struct.get $cell 0 (global.get $cell)))
