package modeltest

import (
	"slices"
	"strconv"
	"strings"
)

// applyEdit returns the operation that edits a block, often together with other edits, and applies the source.
func applyEdit(edit func(*sequence, *block)) func(*sequence) bool {
	return func(s *sequence) bool {
		b := pick(s, s.blocks...)
		b.isRemoved, b.isWorkflowRemoved = false, false
		edit(s, b)
		return s.applyWithOtherEdits()
	}
}

func (s *sequence) applyWithOtherEdits() bool {
	for _, b := range s.blocks {
		if s.draw(0.3) {
			s.editVersion(b)
		}
		if s.draw(0.1) {
			s.editTimes(b)
		}
		b.isPaused = b.isPaused && s.draw(0.8)
	}
	return s.deploy(Command{Verb: Apply})
}

func (s *sequence) editVersion(b *block) {
	s.version++
	b.version = s.version
}

func (s *sequence) editTimes(b *block) { b.offset, b.usesCron = s.drawOffset(), s.draw(0.4) }

func (s *sequence) unbundle() bool {
	i := slices.IndexFunc(s.blocks, func(b *block) bool { return b.bundle != "" && !b.isRemoved })
	if i < 0 {
		return false
	}
	s.blocks[i].bundle = ""
	return s.applyWithOtherEdits()
}

// rename gives a block its other label. A first rename that would repeat runs must be rejected without a moved block.
func (s *sequence) rename() bool {
	b := pick(s, s.blocks...)
	history := s.histories[b.subject]
	mustBeRejected := !history.wasRenamed && history.isCurrent() && s.deployed[b.subject] == b.describe() && !b.isRemoved &&
		b.catchesUp && !b.isPaused && history.hasScheduledRun()
	b.isRenamed, history.wasRenamed = !b.isRenamed, true
	if mustBeRejected {
		b.omitsMove = true
		if err := s.execute(Command{Verb: Apply}).Err; err == nil || !strings.Contains(err.Error(), adviceToMove) {
			s.fail("a rename without a moved block returned %v, expected the block to add", err)
		}
		b.omitsMove = false
	}
	return s.applyWithOtherEdits() && !b.isRemoved
}

func (s *sequence) applyOnly() bool {
	for _, b := range s.blocks {
		s.editVersion(b)
		if s.draw(0.3) {
			s.editTimes(b)
		}
	}
	b := pick(s, s.blocks...)
	return s.deploy(Command{Verb: Apply, Only: pick(s, b.getAddress(), "workflow."+b.subject)})
}

func (s *sequence) rollBack() bool {
	command := Command{Verb: Rollback}
	if number := s.manifest.Number; number > 1 && s.draw(0.7) {
		command.Operand = strconv.Itoa(1 + s.random.IntN(number-1))
	}
	if s.draw(0.25) {
		command.Only = s.pickDeployedAddress()
	}
	return s.deploy(command)
}

func (s *sequence) listTrash() (addresses []string) {
	for _, trashed := range s.manifest.Trash {
		if trashed.Application.Kind.IsScheduled() {
			addresses = append(addresses, string(trashed.Application.Address))
		}
	}
	return addresses
}

func (s *sequence) restore() bool {
	if s.listTrash() == nil {
		pick(s, s.blocks...).isRemoved = true
		s.applyWithOtherEdits()
		s.wait(pick(s, 0, s.period, 2*s.period))
	}
	return s.listTrash() != nil && s.deploy(Command{Verb: Restore, Operand: pick(s, s.listTrash()...)})
}
