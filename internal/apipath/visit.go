package apipath

import (
	"cmp"
	"slices"

	"google.golang.org/protobuf/proto"
	"google.golang.org/protobuf/reflect/protoreflect"
)

// VisitText calls edit for each string in object, in a fixed order, and stores
// what it returns. The path is valid only during the call. A map's keys are
// not visited, but are the last step of their values' paths.
func VisitText(object proto.Message, edit func(path Path, text string) string) {
	v := textVisitor{edit: edit, path: make(Path, 0, 16)}
	v.message(object.ProtoReflect())
}

type textVisitor struct {
	edit func(Path, string) string
	path Path
}

func (v *textVisitor) message(message protoreflect.Message) {
	fields := message.Descriptor().Fields()
	for i := range fields.Len() {
		field := fields.Get(i)
		item := field
		if field.IsMap() {
			item = field.MapValue()
		}
		if kind := item.Kind(); kind != protoreflect.StringKind && kind != protoreflect.MessageKind || !message.Has(field) {
			continue
		}
		v.path = append(v.path, Step{Name: string(field.Name())})
		switch value := message.Get(field); {
		case field.IsMap():
			v.entries(value.Map())
		case field.IsList():
			for list, n := value.List(), 0; n < list.Len(); n++ {
				v.path = append(v.path, Step{Kind: Index, Index: n})
				if edited, changed := v.value(item, list.Get(n)); changed {
					list.Set(n, edited)
				}
				v.path = v.path[:len(v.path)-1]
			}
		default:
			if edited, changed := v.value(item, value); changed {
				message.Set(field, edited)
			}
		}
		v.path = v.path[:len(v.path)-1]
	}
}

func (v *textVisitor) entries(entries protoreflect.Map) {
	keys := make([]protoreflect.MapKey, 0, entries.Len())
	for key := range entries.Range {
		keys = append(keys, key)
	}
	slices.SortFunc(keys, func(a, b protoreflect.MapKey) int { return cmp.Compare(a.String(), b.String()) })
	for _, key := range keys {
		text := entries.Get(key).String()
		if edited := v.edit(append(v.path, Step{Kind: Key, Name: key.String()}), text); edited != text {
			entries.Set(key, protoreflect.ValueOfString(edited))
		}
	}
}

func (v *textVisitor) value(field protoreflect.FieldDescriptor, value protoreflect.Value) (edited protoreflect.Value, changed bool) {
	if field.Kind() == protoreflect.MessageKind {
		v.message(value.Message())
		return value, false
	}
	text := v.edit(v.path, value.String())
	return protoreflect.ValueOfString(text), text != value.String()
}
