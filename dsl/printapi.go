package dsl

import (
	"slices"

	"github.com/zclconf/go-cty/cty"
	"google.golang.org/protobuf/proto"
	"google.golang.org/protobuf/reflect/protoreflect"

	"github.com/dpflow/dpflow/dsl/internal/eval"
	"github.com/dpflow/dpflow/internal/apispec"
)

func (p *printer) api(message proto.Message) {
	if message.ProtoReflect().IsValid() {
		p.block("api", func() { p.message(message.ProtoReflect()) })
	}
}

func (p *printer) message(message protoreflect.Message) {
	var blocks []protoreflect.FieldDescriptor
	for i := range message.Descriptor().Fields().Len() {
		switch field := message.Descriptor().Fields().Get(i); {
		case !message.Has(field):
		case apispec.IsBlock(field):
			blocks = append(blocks, field)
		default:
			p.attribute(string(field.Name()), p.apiValue(field, message.Get(field)))
		}
	}
	for _, field := range blocks {
		value := message.Get(field)
		if !field.IsList() {
			p.block(string(field.Name()), func() { p.message(value.Message()) })
			continue
		}
		for i := range value.List().Len() {
			p.block(string(field.Name()), func() { p.message(value.List().Get(i).Message()) })
		}
	}
}

func (p *printer) apiValue(field protoreflect.FieldDescriptor, value protoreflect.Value) string {
	switch {
	case field.IsList():
		return p.list(value.List().Len(), func(i int) string { return p.scalar(field, value.List().Get(i)) })
	case field.IsMap():
		var keys []string
		for key := range value.Map().Range {
			keys = append(keys, key.String())
		}
		slices.Sort(keys)
		return p.object(keys, func(key string) string {
			return p.scalar(field.MapValue(), value.Map().Get(protoreflect.ValueOfString(key).MapKey()))
		})
	}
	return p.scalar(field, value)
}

func (p *printer) scalar(field protoreflect.FieldDescriptor, value protoreflect.Value) string {
	if field.Kind() == protoreflect.StringKind {
		return p.text(value.String())
	}
	scalar := apiScalar(field, value)
	written, _ := eval.Text(scalar)
	if scalar.Type() == cty.String || written == "" {
		return quote(written)
	}
	return written
}
