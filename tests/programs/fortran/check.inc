! The counterpart of check.h. Included after CONTAINS; valid in both
! source forms.
      subroutine check(condition, description)
        logical, intent(in) :: condition
        character(*), intent(in) :: description
        if (.not. condition) error stop 'failed: ' // description
      end subroutine

      subroutine finish_checks()
        write (0, '(a)') 'all checks completed'
      end subroutine
